# %% question
# The saved rate is 0.25. The optimizer is loaded, and then the schedule is made and loaded. What is
# the rate?
# %% options
# - `0.25`: It was, after the optimizer's load. Then the schedule's constructor changed it.
# - `1.0`: Making a schedule writes its first rate into the optimizer, and loading the schedule's
#   state does not write the rate back. The next step is taken at the starting rate.
# - `0.125`: Nothing here takes a third step of the schedule.
# %% code
import torch
from torch.optim.lr_scheduler import LambdaLR

weights = [torch.zeros(1, requires_grad=True)]
old = torch.optim.SGD(weights, lr=1.0)
old_schedule = LambdaLR(old, lambda step: 0.5**step)
for _ in range(2):
    old.step()
    old_schedule.step()

optimizer = torch.optim.SGD(weights, lr=1.0)
optimizer.load_state_dict(old.state_dict())
schedule = LambdaLR(optimizer, lambda step: 0.5**step)
schedule.load_state_dict(old_schedule.state_dict())
print(optimizer.param_groups[0]["lr"])
