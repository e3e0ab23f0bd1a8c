// %% right
torch::Tensor to_tensor(const std::vector<float>& values) { return torch::tensor(values); }

// %% wrong: still borrows
torch::Tensor to_tensor(std::vector<float>& values) {
  return torch::from_blob(values.data(), {std::ssize(values)}).contiguous().detach();
}

// %% wrong: buffer that it does not own
torch::Tensor to_tensor(std::vector<float>& values) {
  std::vector<float> mine = values;
  return torch::from_blob(mine.data(), {std::ssize(mine)});
}
