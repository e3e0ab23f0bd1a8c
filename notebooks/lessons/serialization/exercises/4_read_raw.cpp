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
const auto make = [](const torch::Tensor& weight, int start) {
  return torchbook::State{
      {"weight", weight.copy_(torch::arange(6).view({2, 3}) + start).requires_grad_()},
      {"steps", torch::tensor(1'000'000 * start)},
      {"bias", (torch::arange(4) - start).to(torch::kBFloat16)}};
};
const auto saved = make(torch::empty({2, 3}), 1);
std::string bytes;
for (const auto& t : saved.values()) bytes.append(static_cast<char*>(t.data_ptr()), t.nbytes());
const char* call = "read_raw(state, bytes)  // weight is float32, steps int64, and bias bfloat16";

check::explain("", "[refuses-good] It failed, though `bytes` has the right length. A tensor takes "
                   "`nbytes()`, which depends on its dtype.");
check::explain_no_grad();
for (const auto& weight :
     {torch::empty({2, 3}), torch::empty({3, 2}).t(), torch::zeros({2, 6}).slice(1, 0, 6, 2)}) {
  const auto state = make(weight, 20), before = make(torch::empty({2, 3}), 20);
  const auto view = weight.detach();
  check::trying("// weight has the strides ", weight.strides(), "\n", call);
  read_raw(state, bytes);
  size_t start = 0;
  for (const auto& item : state) {
    const auto got = item->contiguous();
    const size_t at = bytes.find(static_cast<char*>(got.data_ptr()), 0, got.nbytes());
    check::require(at == start || at == bytes.npos, start, at, "[other-place] `", item.key(),
                   "` was read from byte ", at, ", and starts at byte ", start,
                   ". Each tensor before it takes `nbytes()`.");
    start += item->nbytes();
    check::expect(
        *item, saved[item.key()], "`", item.key(),
        check::near(*item, before[item.key()])
            ? "` is wrong. [unwritten] It has its old values: nothing wrote into its memory. `=` "
              "on a handle does not, and `contiguous()` makes a copy of a tensor that is not "
              "contiguous."
        : item->is_contiguous()
            ? "` got other values. [misread] Read each tensor from its own place, in its own dtype."
            : "` is not contiguous, and its values landed in the wrong places. [memory-order] The "
              "file is in row order. This memory is not, nor need that of an `empty_like` be.");
  }
  check::memory(true, "weight, earlier_view", weight, view,
                "The values are right, but `weight` was pointed at new memory. Write into the "
                "memory that it has.");
  check::require(weight.requires_grad(), "true", "false",
                 "[requires-grad] The values are right, but `weight` no longer requires grad.");
  check::require(!state["bias"].requires_grad(), "false", "true",
                 "[requires-grad] The values are right, but the frozen `bias` now requires grad.");
}
check::forget_explanations();
for (const char* sign : {"SIGABRT", "the assertion"}) {
  check::explain(sign,
                 "[aborts] It ended the program, as `assert` does. Throw, with `TORCH_CHECK`.");
}

// The short string keeps its capacity, so an answer that reads past its end stays in our memory.
std::string longer = bytes + "!", shorter = bytes;
shorter.pop_back();
for (const std::string* file : {&longer, &shorter}) {
  const auto state = make(torch::empty({2, 3}), 20), before = make(torch::empty({2, 3}), 20);
  check::trying("// the tensors need ", bytes.size(), " bytes, and there are ", file->size(), "\n",
                call);
  check::require(check::throws([&] { read_raw(state, *file); }), "an exception", "none",
                 "[accepted] A file with one byte ", file == &longer ? "too many" : "too few",
                 " was accepted.");
  check::expect(state["weight"], before["weight"],
                "[half-loaded] You threw, but `weight` had already been written, which leaves the "
                "model half old and half new. Check first.");
}
