// %% question
// `a` is `const`, and `b` is a C++ copy of it. What does this print?
// %% options
// - `0`: `const` protects the handle from being pointed elsewhere, not the numbers.
// - `1`: A `std::vector` would be copied by `b = a`. A `Tensor` is a handle, so both additions land
//   in the same memory.
// - `2`: `b = a` copies the handle, and `const` only stops `a` from being pointed at another
//   tensor. Both additions land in the same memory.
// - an error: It compiles: `add_` is a `const` member, as it leaves the handle as it was.
// %% code
const torch::Tensor a = torch::zeros({2});
torch::Tensor b = a;
b.add_(1);
a.add_(1);
std::cout << a[0].item<float>();
