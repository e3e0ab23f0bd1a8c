# %% right
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch))
    total = size - size % replicas if drop_last else size + -size % replicas
    return order.repeat(replicas)[:total][rank::replicas]


# %% wrong: global-generator
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    torch.manual_seed(seed + epoch)
    total = size - size % replicas if drop_last else size + -size % replicas
    return torch.randperm(size).repeat(replicas)[rank:total:replicas].tolist()


# %% wrong: other-seed
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(epoch)).tolist()
    return order[rank::replicas]


# %% wrong: blocks
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch))
    return order.chunk(replicas)[rank].tolist()


# %% wrong: cut
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    return (order + order[: -size % replicas])[rank::replicas]


# %% wrong: long-padding
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    total = size - size % replicas if drop_last else size + -size % replicas
    return (order + order)[rank:total:replicas]


# %% wrong: share-size
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    order = torch.randperm(size, generator=torch.Generator().manual_seed(seed + epoch)).tolist()
    return (order + order[: replicas - size % replicas])[rank::replicas]


# %% wrong: uses-the-class
from torch.utils.data import DistributedSampler


def rank_share(size, replicas, rank, seed, epoch, drop_last):
    sampler = DistributedSampler(range(size), replicas, rank, seed=seed, drop_last=drop_last)
    sampler.set_epoch(epoch)
    return list(sampler)


# %% right
# - generator = torch.Generator().manual_seed(seed + epoch)
# + generator = torch.Generator().manual_seed(seed + epoch); from torch.utils.data import DistributedSampler

# %% wrong: uses-the-class
from torch.utils.data import DistributedSampler as DS


def rank_share(size, replicas, rank, seed, epoch, drop_last):
    sampler = DS(range(size), replicas, rank, seed=seed, drop_last=drop_last)
    sampler.set_epoch(epoch)
    return list(sampler)


# %% wrong: share-size
# - each * replicas
# + each * replicas - 1

# %% wrong: padding
# - order[i % size]
# + order[min(i, size - 1)]


# %% wrong: resized-first
def rank_share(size, replicas, rank, seed, epoch, drop_last):
    n = size // replicas if drop_last else -(-size // replicas)
    o = torch.randperm(n * replicas, generator=torch.Generator().manual_seed(seed + epoch)) % size
    return o.tolist()[rank::replicas]


# %% wrong: resized-first
# - torch.randperm(size,
# + torch.randperm(size - size % replicas if drop_last else size,

# %% wrong: rank-in-seed
# - seed + epoch
# + seed + epoch + rank
