// %% hints
// - Use two loops. The first adds up `nbytes()`, and `TORCH_CHECK(condition, message)` throws if
//   the total is not `bytes.size()`. Only the second writes.
// - `memcpy` into `torch::empty(tensor.sizes(), tensor.dtype())`, which is contiguous, and then
//   `tensor.copy_(...)` under a `torch::NoGradGuard`. `copy_` follows the strides. (`from_blob`
//   would do too, but it takes no pointer to `const` bytes.)
// %% explanation
// Checking before writing leaves the model whole when the file is wrong, and `copy_` puts each
// value in its place whatever the layout. But the length is all that can be checked: two tensors of
// one size can still change places unnoticed.

// %% starter
void read_raw(const torchbook::State& state, const std::string& bytes) {
  size_t at = 0;
  for (const auto& tensor : state.values()) {
    std::memcpy(tensor.data_ptr(), bytes.data() + at, tensor.nbytes());
    at += tensor.nbytes();
  }
}

// %% solution
void read_raw(const torchbook::State& state, const std::string& bytes) {
  size_t needed = 0;
  for (const auto& tensor : state.values()) needed += tensor.nbytes();
  TORCH_CHECK(needed == bytes.size(), "expected ", needed, " bytes, found ", bytes.size());

  torch::NoGradGuard no_grad;
  size_t at = 0;
  for (const auto& tensor : state.values()) {
    auto values = torch::empty(tensor.sizes(), tensor.dtype());
    std::memcpy(values.data_ptr(), bytes.data() + at, values.nbytes());
    tensor.copy_(values);
    at += values.nbytes();
  }
}

// %% check
const auto make = [](bool transposed) {
  auto weight = transposed ? torch::randn({3, 2}).t() : torch::randn({2, 3});
  return torchbook::State{{"weight", weight.requires_grad_()},
                          {"steps", torch::randint(1'000'000, {}, torch::kInt64)},
                          {"bias", torch::randn({4}).to(torch::kBFloat16)}};
};
const auto saved = make(false);
std::string bytes;
for (const auto& t : saved.values()) bytes.append(static_cast<char*>(t.data_ptr()), t.nbytes());

for (bool transposed : {false, true}) {
  const auto state = make(transposed);
  const auto view = state["weight"].detach();
  try {
    read_raw(state, bytes);
  } catch (const c10::Error& error) {
    if (error.msg().find("leaf Variable") == std::string::npos) throw;
    check::wrong("Autograd refused a write into a parameter. Declare a `torch::NoGradGuard`.");
  }
  for (const auto& item : state) {
    check::require(item.value().equal(saved[item.key()]), "`", item.key(),
                   transposed ? "` is transposed in the receiving model, and its values landed in "
                                "the wrong places. The file is in row order; this memory is not, "
                                "nor is that of an `empty_like`. And `contiguous()` is a copy here."
                              : "` did not get its values from the file. Read each tensor from its "
                                "own place, and in its own dtype.");
  }
  check::require(view.is_alias_of(state["weight"]),
                 "The values are right, but `weight` was pointed at new memory. Write into the "
                 "memory that it has.");
}

// The short string keeps its capacity, so an answer that reads past its end stays in our memory.
std::string longer = bytes + "more", shorter = bytes;
shorter.resize(bytes.size() - 4);
for (const std::string* file : {&longer, &shorter}) {
  const auto state = make(false);
  const auto before = state["weight"].detach().clone();
  const char* fault = file == &longer ? "too many" : "too few";
  check::require(check::throws([&] { read_raw(state, *file); }), "A file with 4 bytes ", fault,
                 " was accepted. It was not written for this model, so throw.");
  check::require(state["weight"].equal(before),
                 "You threw for a file of the wrong length, but `weight` had already been written, "
                 "which leaves the model half old and half new. Check first.");
}
