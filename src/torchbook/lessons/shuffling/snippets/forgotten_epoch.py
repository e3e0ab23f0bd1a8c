from torch.utils.data import DataLoader, DistributedSampler

data = range(100)
plain = DataLoader(data, batch_size=None, shuffle=True)
split = DataLoader(data, batch_size=None, sampler=DistributedSampler(data, 2, rank=0))

for loader in [plain, split]:
    orders = {tuple(loader) for epoch in range(3)}
    print(len(orders), end=" ")
