# %% question
# A new module is in training mode. It is traced, and then `eval()` is called. Which values come
# out?
# %% options
# - `[1.0]`: The original module would give this, as its `forward` reads `self.training` on every
#   call. The trace read it once.
# - `[0.0, 2.0]`: The trace recorded a dropout with `train=True` as a constant. `eval()` sets a flag
#   that the recorded program never reads.
# - an error: A traced module accepts `eval()`, which is what makes this hard to notice.
# %% code
import torch

ones = torch.ones(1000)
traced = torch.jit.trace(torch.nn.Dropout(0.5), ones, check_trace=False)
traced.eval()
print(traced(ones).unique().tolist())
