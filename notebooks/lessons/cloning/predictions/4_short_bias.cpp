// %% question
// A saved bias of one element is copied into a bias of three. What is the sum?
// %% options
// - `7`: `copy_` never fills only part of a tensor, and never resizes it.
// - `21`: `copy_` broadcasts, as `+` does. The one value is written to all three places, and a
//   checkpoint of the wrong model loads without a word.
// - an error: Two elements into three would throw. One element broadcasts to any shape.
// %% code
auto bias = torch::zeros({3});
auto saved = torch::full({1}, 7.0);
bias.copy_(saved);
std::cout << bias.sum().item<float>();
