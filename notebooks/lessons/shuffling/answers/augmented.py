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


# %% wrong: did not reach
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch = torch.tensor(epoch).share_memory_()

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch), index]).random()


# %% wrong: drawn before
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.rng = np.random.default_rng([self.seed, epoch])

    def __getitem__(self, index):
        return self.rng.random()


# %% wrong: same noise as (0, 0, 1)
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng(self.seed + int(self.epoch) + index).random()


# %% wrong: depend on `index`
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0).share_memory_()

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch)]).random()


# %% wrong: not in shared memory
class Augmented(Dataset):
    def __init__(self, seed):
        self.seed = seed
        self.epoch = torch.tensor(0)

    def set_epoch(self, epoch):
        self.epoch.fill_(epoch)

    def __getitem__(self, index):
        return np.random.default_rng([self.seed, int(self.epoch), index]).random()


# %% wrong: same noise as (0, 0, 1000)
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

# %% wrong: has the same noise as
# - np.random.default_rng([self.seed, int(self.epoch), index])
# + __import__("random").Random(f"{self.seed}{int(self.epoch)}{index}")

# %% wrong: plain integers
# - int(self.epoch)
# + self.epoch

# %% wrong: does not depend on `epoch`
# - int(self.epoch), index
# + index
