// %% right
torch::Tensor with_row(const torch::Tensor& matrix, int64_t i, const torch::Tensor& row) {
  return torch::cat({matrix.slice(0, 0, i), row.unsqueeze(0), matrix.slice(0, i + 1)});
}

// %% wrong: caller's matrix changed
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  matrix[i] = row;
  return matrix;
}

// %% wrong: still has its old values
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  auto result = matrix.clone();
  auto target = result[i];
  target = row;
  return result;
}

// %% right
// - result[i].copy_(row);
// + result.index_put_({i}, row);

// %% wrong: You returned the caller's own `matrix`
// - return result;
// + return matrix;
