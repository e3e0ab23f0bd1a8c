# %% right
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        for item in range(self.size):
            if item % (self.replicas * workers) == self.rank * workers + number:
                yield item


# %% wrong: no-worker
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        return iter(range(self.rank, self.size, self.replicas)[worker.id :: worker.num_workers])


# %% wrong: ranks-overlap
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        return iter(range(self.rank + number, self.size, self.replicas * workers))


# %% wrong: unseen
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        return (i for i in range(self.rank, self.size, self.replicas * workers) if number == 0)


# %% wrong: idle
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        self.size, self.replicas, self.rank = size, replicas, rank

    def __iter__(self):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        return iter(range(self.rank, self.size, self.replicas) if number == 0 else [])


# %% wrong: workers-alike
class RankStream(IterableDataset):
    def __init__(self, size, replicas, rank):
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        self.share = range(rank, size, replicas)[number::workers]

    def __iter__(self):
        return iter(self.share)


# %% right
# - iter(share[number::workers])
# + iter(torch.tensor(share, dtype=torch.int64).tensor_split(workers)[number])

# %% wrong: no-iterator
# - iter(share[number::workers])
# + share[number::workers]

# %% wrong: unseen
# - share[number::workers]
# + share[number * (len(share) // workers) :][: len(share) // workers]
# %% wrong: one-start
# - share[number::workers]
# + range(self.rank + number, self.size, self.replicas * workers)
# %% wrong: second-pass
# - return iter(share[number::workers])
# + self.replicas *= workers; return iter(share[number::workers])
