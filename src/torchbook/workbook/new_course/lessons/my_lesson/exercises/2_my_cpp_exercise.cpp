// %% hints
// - `=` points the function's own handle at another tensor. Which call writes in place?
// %% explanation
// `zero_()` writes into the memory that the caller also holds.

// %% starter
void clear(torch::Tensor tensor) { tensor = torch::zeros_like(tensor); }

// %% solution
void clear(torch::Tensor tensor) { tensor.zero_(); }

// %% check
auto tensor = torch::ones({3});
clear(tensor);
assert(tensor.equal(torch::zeros({3})) && "The caller's tensor is not all zeros.");
