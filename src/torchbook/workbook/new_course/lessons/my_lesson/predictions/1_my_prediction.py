# %% question
# We take a row, and then change the matrix. What does this print?
# %% options
# - `[1.0, 1.0]`: That would need a copy, and indexing with a number makes none.
# - `[0.0, 0.0]`: The row is a view, so it shows the matrix's new values.
# %% code
import torch

matrix = torch.ones(2, 2)
row = matrix[0]
matrix.zero_()
print(row.tolist())
