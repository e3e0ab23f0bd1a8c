// %% hints
// - The tensor reads the vector's own buffer. What happens when the caller reuses the vector?
// - Keep `from_blob` to describe the buffer, and then ask for memory of the tensor's own.
// %% explanation
// `from_blob` borrows and `clone` owns. The clone is made while the vector is still alive, and
// after that the vector may change or die. `contiguous()` and `to()` would not do: they copy only
// sometimes, and here they have no need to.

// %% starter
torch::Tensor to_tensor(std::vector<float>& values) {
  return torch::from_blob(values.data(), {std::ssize(values)});
}

// %% solution
torch::Tensor to_tensor(std::vector<float>& values) {
  return torch::from_blob(values.data(), {std::ssize(values)}).clone();
}

// %% check
check::explain("that from_blob borrowed",
               "[dangling] A tensor was read after its buffer had died.");
for (int64_t size : {5, 1, 300}) {
  const auto expected = torch::arange(size) + 0.5;
  std::vector<float> values(expected.data_ptr<float>(), expected.data_ptr<float>() + size);

  check::trying("values = ", expected, "\nresult = to_tensor(values)");
  const torch::Tensor result = to_tensor(values);
  check::require(std::ssize(values) == size && torch::tensor(values).equal(expected), expected,
                 torch::tensor(values),
                 "[caller-changed] The caller's vector changed. Leave it as it was.");
  check::require(result.defined(), expected, result, "The result is undefined.");
  check::require(result.dtype() == torch::kFloat32, "float", result.dtype(),
                 "[dtype] The dtype changed.");
  check::then("std::ranges::fill(values, -1)");
  std::ranges::fill(values, -1);
  check::require(result.storage().data() != values.data(), expected, -torch::ones({size}),
                 "[still-borrows] The tensor still borrows the vector's buffer, so it changed when "
                 "the vector did. `contiguous()`, `to()` and `detach()` keep the buffer. Return "
                 "the result of a call that always makes new memory.");
  // A borrowing tensor has no deleter's context. Its buffer may be gone, so it is not read.
  check::require(result.storage().data_ptr().get_context(), "owned memory", "borrowed memory",
                 "[not-owned] The tensor points at a buffer that it does not own, which may die, "
                 "be reused or never be freed. Let torch allocate the memory.");
  check::expect(result, expected,
                "[other-values] The tensor owns its memory, but its values differ.");
  check::then("to_tensor(values)  // again");
  to_tensor(values);
  check::expect(result, expected,
                "[reused-buffer] A second call overwrote the result of the first.");
}
