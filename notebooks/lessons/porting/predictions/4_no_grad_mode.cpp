// %% question
// A new module runs under `NoGradGuard`, as in an inference program. Does it drop values?
// %% options
// - `dropped`: A new module is in training mode, in both languages. `NoGradGuard` only stops
//   autograd. Dropout and batch norm change with `eval()`.
// - `kept`: That needs `eval()`. In Python, `from_pretrained` calls it for you, so it is easy to
//   forget in a port.
// %% code
torch::nn::Dropout dropout(0.5);
torch::NoGradGuard no_grad;
auto y = dropout(torch::ones({1000}));
std::cout << (y.all().item<bool>() ? "kept" : "dropped");
