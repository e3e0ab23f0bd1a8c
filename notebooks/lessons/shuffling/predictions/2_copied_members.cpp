// %% question
// A struct is copied, and then the original's three epochs become 1. What does the copy hold?
// %% options
// - `0 0 0`: That would need copying a pointer or a handle to copy what it leads to.
// - `0 1 0`: The pointer is shared, and so is the tensor: a `Tensor` is a handle too.
// - `0 1 1`: Copying a struct copies each member. A copy of a number is another number, but a copy
//   of a pointer or a handle leads to the same place.
// - `1 1 1`: That would need `copy` to be a second name, as in Python. It is a new struct.
// %% code
struct Epochs {
  int number = 0;
  std::shared_ptr<int> pointer = std::make_shared<int>(0);
  torch::Tensor tensor = torch::tensor(0);
};

Epochs original;
Epochs copy = original;
original.number = 1;
*original.pointer = 1;
original.tensor.fill_(1);
std::cout << copy.number << " " << *copy.pointer << " " << copy.tensor.item<int>();
