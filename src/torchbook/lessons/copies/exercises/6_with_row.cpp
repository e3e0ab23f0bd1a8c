// %% hints
// - There are two mistakes. Was `matrix` copied when it was passed by value? And does
//   `target = row` write anything?
// - Start from `matrix.clone()`. Then assign to `result[i]` directly, or use `copy_`.
// %% explanation
// Passing a `Tensor` by value copies the handle, so only `clone()` protects the caller. And `=` on
// a named handle only points it elsewhere: to write, assign to the temporary `result[i]`, or say
// what you mean with `copy_`.

// %% starter
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  auto target = matrix[i];
  target = row;
  return matrix;
}

// %% solution
torch::Tensor with_row(torch::Tensor matrix, int64_t i, torch::Tensor row) {
  auto result = matrix.clone();
  result[i].copy_(row);
  return result;
}

// %% check
for (int64_t i : {1, 0, 3}) {
  auto matrix = torch::randn({4, 2 + i}), row = torch::randn({2 + i});
  const auto old_matrix = matrix.clone(), old_row = row.clone();
  auto expected = matrix.clone();
  expected[i].copy_(row);

  const torch::Tensor result = with_row(matrix, i, row);
  check::require(matrix.equal(old_matrix),
                 "The caller's matrix changed. Passing it by value copied the handle, not the "
                 "numbers.");
  check::require(row.equal(old_row), "The caller's `row` changed. The copy goes the wrong way.");
  check::require(result.defined() && result.sizes() == matrix.sizes(),
                 "The result should have the shape of `matrix`.");
  check::require(!result.equal(old_matrix), "Row ", i,
                 " of the result still has its old values. Nothing wrote into its memory: `=` on "
                 "a variable moves the handle, and `set_data` points one object elsewhere.");
  check::require(result.equal(expected), "The result should equal `matrix` except in row ", i,
                 ", which should equal `row`.");
}
