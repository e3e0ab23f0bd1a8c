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
for (int64_t i : {1, 0, 2}) {
  auto matrix = torch::arange(3. * (2 + i)).view({3, -1}), row = -1 - torch::arange(2. + i);
  if (i == 2) matrix = matrix.to(torch::kDouble), row = row.to(torch::kDouble);
  const auto old_matrix = matrix.clone(), old_row = row.clone();
  auto expected = matrix.clone();
  expected[i].copy_(row);

  check::trying("matrix = ", matrix, "\nrow = ", row, "\nwith_row(matrix, ", i, ", row)");
  const torch::Tensor result = with_row(matrix, i, row);
  if (result.defined() && result.is_alias_of(matrix)) check::draw("matrix, result", matrix, result);
  check::expect(matrix, old_matrix,
                "[caller-changed] The caller's matrix changed. Passing a `Tensor` by value, `=`, a "
                "view and `detach()` all keep its memory. Which call makes new memory?");
  check::expect(row, old_row,
                "[row-changed] The caller's `row` changed. Does a copy go the wrong way?");
  if (check::near(result, old_matrix)) {
    check::require(!result.is_alias_of(matrix), expected, result,
                   "[not-copied] You returned the caller's own `matrix`, as it was. Return a copy, "
                   "with the row written into it.");
    check::expect(result, expected, "[unwritten] The result is a copy, but row ", i,
                  " still has its old values. `=` on a variable, `set_data`, and a write into "
                  "another copy all leave it so.");
  }
  auto added = old_matrix.clone();
  added[i] += row;
  check::require(!check::near(result, added), expected, result,
                 "[row-added] `row` was added to row ", i, ", and should replace it.");
  check::expect(result, expected, "[other-rows] The result is not `matrix` with row ", i,
                " replaced.");
  check::require(
      result.dtype() == matrix.dtype(), matrix.dtype(), result.dtype(),
      "[dtype] The values are right, but the result does not have the dtype of `matrix`.");
}
