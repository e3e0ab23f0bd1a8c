// %% right
torch::Tensor to_tensor(const std::vector<float>& values) { return torch::tensor(values); }

// %% wrong: still-borrows
torch::Tensor to_tensor(std::vector<float>& values) {
  return torch::from_blob(values.data(), {std::ssize(values)}).contiguous().detach();
}

// %% wrong: not-owned
torch::Tensor to_tensor(std::vector<float>& values) {
  std::vector<float> mine = values;
  return torch::from_blob(mine.data(), {std::ssize(mine)});
}

// %% right
// - return torch::from_blob(values.data(), {std::ssize(values)}).clone();
// + auto* kept = new std::vector<float>(values); return torch::from_blob(kept->data(), {std::ssize(values)}, [kept](void*) { delete kept; });

// %% wrong: reused-buffer
// - return torch::from_blob(values.data(), {std::ssize(values)}).clone();
// + static auto kept = torch::empty({0}); return kept.resize_({std::ssize(values)}).copy_(torch::tensor(values));
