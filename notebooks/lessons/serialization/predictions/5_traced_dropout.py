# %% question
# A new module is in training mode. It is exported, and then put in evaluation mode. Which values
# come out of the program?
# %% options
# - `[1.0]`: `layer` itself would give this, as its `forward` reads `self.training` on every call.
#   The export read it once.
# - `[0.0, 2.0]`: The export recorded a dropout with `train=True` as a constant. `eval()` sets a
#   flag that the recorded program never reads.
# - an error: A model in training mode exports with no complaint, which is what makes this hard to
#   notice.
# %% code
import torch

layer, ones = torch.nn.Dropout(0.5), torch.ones(1000)
program = torch.export.export(layer, (ones,)).module()
layer.eval()
print(program(ones).unique().tolist())
