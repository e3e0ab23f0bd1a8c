# %% question
# One row of ten is saved. About how many kilobytes is the file?
# %% options
# - `0`: Zeros would compress to almost nothing, but torch stores its records uncompressed.
# - `100`: That is the size of the row. But the row is a view, and what goes into the file is the
#   block of memory behind it.
# - `1000`: The row is a view of the table's memory. `torch.save` writes that whole block, and notes
#   the row's offset, shape and strides in the pickle.
# %% code
import io

import torch

table = torch.zeros(10, 25_000)  # 1,000 kB
file = io.BytesIO()
torch.save(table[0], file)
kilobytes = len(file.getvalue()) // 1000
print(round(kilobytes, -2))
