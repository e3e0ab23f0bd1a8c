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
for (int64_t size : {5, 1, 300}) {
  const auto expected = torch::randn({size});
  std::vector<float> values(expected.data_ptr<float>(), expected.data_ptr<float>() + size);
  const auto before = values;

  const torch::Tensor result = to_tensor(values);
  check::require(values == before, "The caller's vector changed. Leave it as it was.");
  check::require(result.defined() && result.sizes() == expected.sizes() &&
                     result.scalar_type() == torch::kFloat32,
                 "From ", size, " floats the result should be a float32 tensor of shape [", size,
                 "].");
  check::require(result.data_ptr<float>() != values.data(),
                 "The tensor still borrows the vector's buffer, so it will change when the vector "
                 "does. Which call always makes new memory?");
  // A borrowing tensor has no deleter's context. Its buffer may be gone, so it is not read.
  check::require(result.storage().data_ptr().get_context() != nullptr,
                 "The tensor points at a buffer that it does not own. A second vector is no cure: "
                 "it would die, be reused or never be freed. Let torch allocate the memory.");
  check::require(result.equal(expected), "The tensor owns its memory, but its values differ.");
}
