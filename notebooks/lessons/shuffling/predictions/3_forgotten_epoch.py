# %% question
# Neither loop calls `set_epoch`. How many different orders does each loader give?
# %% options
# - `3 1`: `shuffle=True` draws from the global generator, which moves on. `DistributedSampler`
#   seeds a generator of its own from the epoch, which is still 0.
# - `3 3`: That would need the sampler to count its own passes. It waits to be told.
# - `1 1`: `shuffle=True` needs no epoch: each pass takes a new seed from the global generator.
# %% code
from torch.utils.data import DataLoader, DistributedSampler

data = range(100)
plain = DataLoader(data, batch_size=None, shuffle=True)
split = DataLoader(data, batch_size=None, sampler=DistributedSampler(data, 2, rank=0))

for loader in [plain, split]:
    orders = {tuple(loader) for epoch in range(3)}
    print(len(orders), end=" ")
