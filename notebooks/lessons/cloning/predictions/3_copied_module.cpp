// %% question
// This time C++ copies the module itself, member by member. What is the original's bias?
// %% options
// - `0`: The members were copied, but each member is a handle. A copy of a handle leads to the same
//   tensor.
// - an error: Modules have a copy constructor, so this compiles and runs.
// - `1`: `b` is a second module, whose members are copies of the handles in `a`. The write goes
//   through one of them to the only bias there is.
// %% code
torch::nn::LinearImpl a(1, 1);  // the module itself, with no holder
torch::nn::init::zeros_(a.bias);
torch::nn::LinearImpl b = a;
torch::nn::init::ones_(b.bias);
std::cout << a.bias.item<float>();
