# %% hints
# - Does `matrix[0]` make new memory?
# - `clone()` does.
# %% explanation
# `matrix[0]` is a view of the matrix. `clone()` gives the row memory of its own.

# %% given
import torch


# %% starter
def my_exercise(matrix):
    return matrix[0]


# %% solution
def my_exercise(matrix):
    return matrix[0].clone()


# %% check
def check(answer):
    matrix = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    row = answer(matrix)
    assert row.tolist() == [1, 2], "The result is not the first row."
    matrix.zero_()
    assert row.tolist() == [1, 2], "[view] The row changed with the matrix, so they share memory."
