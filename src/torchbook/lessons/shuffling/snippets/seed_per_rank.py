from torch.utils.data import DistributedSampler

data = range(100_000)
unseen = set(data)
for rank in range(2):
    unseen -= set(DistributedSampler(data, 2, rank, seed=42 + rank))
print(f"{len(unseen) / len(data):.0%}")
