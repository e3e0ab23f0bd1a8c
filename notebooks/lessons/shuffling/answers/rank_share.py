# %% right
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch))
    total = size - size % replicas if drop_last else size + -size % replicas
    return order.repeat(replicas)[:total][rank::replicas]


# %% wrong: global generator
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    torch.manual_seed(seed + epoch)
    total = size - size % replicas if drop_last else size + -size % replicas
    return torch.randperm(size).repeat(replicas)[rank:total:replicas].tolist()


# %% wrong: `seed + epoch`
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(epoch)).tolist()
    return order[rank::replicas]


# %% wrong: in turn
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch))
    return order.chunk(replicas)[rank].tolist()


# %% wrong: should be cut
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    return (order + order[: -size % replicas])[rank::replicas]


# %% wrong: more than once
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    total = size - size % replicas if drop_last else size + -size % replicas
    return (order + order)[rank:total:replicas]


# %% wrong: no padding
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    return (order + order[: replicas - size % replicas])[rank::replicas]


# %% wrong: for yourself
from torch.utils.data import DistributedSampler


def rank_share(size, replicas, rank, seed, epoch, drop_last):
    sampler = DistributedSampler(range(size), replicas, rank, seed=seed, drop_last=drop_last)
    sampler.set_epoch(epoch)
    return list(sampler)


# %% right
# - generator = torch.Generator().manual_seed(seed + epoch)
# + generator = torch.Generator().manual_seed(seed + epoch); from torch.utils.data import DistributedSampler

# %% wrong: for yourself
from torch.utils.data import DistributedSampler as DS


def rank_share(size, replicas, rank, seed, epoch, drop_last):
    sampler = DS(range(size), replicas, rank, seed=seed, drop_last=drop_last)
    sampler.set_epoch(epoch)
    return list(sampler)


# %% wrong: each share should have 12 items
# - each * replicas
# + each * replicas - 1

# %% wrong: items from the order's start
# - order[i % size]
# + order[min(i, size - 1)]
