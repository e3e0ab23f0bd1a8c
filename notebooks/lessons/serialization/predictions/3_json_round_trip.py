# %% question
# A float64 goes through JSON and back. What is the text, and does the value survive?
# %% options
# - `[0.1] True`: The text loses nothing, but it does not say float64, so `torch.tensor` falls back
#   on its default dtype.
# - `[0.1] False`: The text is exact, but holds no dtype. `torch.tensor` makes a float32, and the
#   nearest float32 to 0.1 is 0.10000000149.
# - `[0.10000000149011612] True`: That is how a float32 0.1 is written. Python writes the shortest
#   text that reads back as the same float64, and here that is `0.1`.
# %% code
import json

import torch

before = torch.tensor([0.1], dtype=torch.float64)
text = json.dumps(before.tolist())
after = torch.tensor(json.loads(text))
print(text, after.item() == before.item())
