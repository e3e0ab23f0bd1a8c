// %% right
torch::Tensor with_row(const torch::Tensor& matrix, int64_t i, const torch::Tensor& row) {
  return torch::cat({matrix.slice(0, 0, i), row.unsqueeze(0), matrix.slice(0, i + 1)});
}

// %% wrong: caller-changed
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  matrix[i] = row;
  return matrix;
}

// %% wrong: unwritten
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  auto result = matrix.clone();
  auto target = result[i];
  target = row;
  return result;
}

// %% right
// - result[i].copy_(row);
// + result.index_put_({i}, row);

// %% wrong: not-copied
// - return result;
// + return matrix;

// %% wrong: dtype
// - matrix.clone()
// + torch::empty(matrix.sizes()).copy_(matrix)
