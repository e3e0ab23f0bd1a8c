# %% right
import multiprocessing


class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = multiprocessing.Value("q", 0, lock=False)

    def set_epoch(self, epoch):
        self.epoch.value = epoch

    def __getitem__(self, index):
        generator = torch.Generator().manual_seed(hash((self.seed, self.epoch.value, index)))
        return torch.rand((), generator=generator)


# %% wrong: stale-epoch
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch = torch.tensor(epoch).share_memory_()

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch), index]).random()


# %% wrong: kept-generator
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.rng = np.random.default_rng([self.seed, epoch])

    def __getitem__(self, index):
        return self.rng.random()


# %% wrong: seeds-collide
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng(self.seed + int(self.epoch) + index).random()


# %% wrong: index-ignored
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch)]).random()


# %% wrong: not-shared
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0)

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch), index]).random()


# %% wrong: seeds-collide
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng(10**6 * self.seed + 1000 * int(self.epoch) + index).random()


# %% right
# - np.random.default_rng([self.seed, int(self.epoch), index])
# + __import__("random").Random(f"{self.seed} {int(self.epoch)} {index}")

# %% wrong: seeds-collide
# - np.random.default_rng([self.seed, int(self.epoch), index])
# + __import__("random").Random(f"{self.seed}{int(self.epoch)}{index}")

# %% wrong: tensor-seed
# - int(self.epoch)
# + self.epoch

# %% wrong: epoch-ignored
# - int(self.epoch), index
# + index

# %% wrong: earlier-epochs
# - fill_(epoch)
# + add_(epoch)

# %% wrong: counts-calls
# - fill_(epoch)
# + add_(1)
