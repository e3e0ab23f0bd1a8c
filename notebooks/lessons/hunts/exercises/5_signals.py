# %% hints
# - The author believes that the model never meets the same input twice. Test that belief: record
#   what the model is given in each of three epochs, with `register_forward_pre_hook`.
# - Compare three calls of `train_epoch` with `run(3)`. `tb.watch` does not look at random
#   generators, but you can compare `torch.get_rng_state()` at the start of each epoch.
# - `with_noise` gets a generator from `torch.manual_seed`. Is that a new one? Who else draws from
#   it?
# %% explanation
# From the second epoch on, the model is given the very same batches, but only if `validate` runs
# in between. `torch.manual_seed` makes no generator: it sets and returns the one that the whole
# process shares. So each validation put training's order and noise back to the same point, and
# the model memorized that noise. Give code that must repeat a `torch.Generator` of its own, or
# put it inside `torch.random.fork_rng()`. Lesson 5, part 5, and lesson 8, part 1, treat a
# generator as state.

# %% given
import torch
from torch import nn
from torch.utils.data import DataLoader


# %% starter
def waves(count):
    """Clean signals of 16 samples, each with a phase of its own."""
    phase = torch.linspace(0, 6, count)[:, None]
    return torch.sin(torch.linspace(0, 6, 16) + phase)


def with_noise(clean, size=0.7, seed=None):
    generator = None if seed is None else torch.manual_seed(seed)
    return clean + size * torch.randn(clean.shape, generator=generator)


class Denoiser:
    def __init__(self, clean, held_out, seed=0):
        torch.manual_seed(seed)
        self.loader = DataLoader(clean, batch_size=16, shuffle=True)
        self.held_out = held_out
        self.model = nn.Sequential(nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 16))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.005)
        self.history = []

    def loss(self, clean, **noise):
        return nn.functional.mse_loss(self.model(with_noise(clean, **noise)), clean)

    def train_epoch(self):
        self.model.train()
        total = 0.0
        for clean in self.loader:
            loss = self.loss(clean)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            total += loss.item()
        return total / len(self.loader)

    @torch.no_grad()
    def validate(self):
        self.model.eval()
        return self.loss(self.held_out, seed=1234).item()

    def run(self, epochs):
        for _ in range(epochs):
            self.history.append((self.train_epoch(), self.validate()))


if __name__ == "__main__":
    denoiser = Denoiser(waves(32), waves(200))
    for _ in range(4):
        denoiser.run(25)
        training, held_out = denoiser.history[-1]
        print(f"epoch {len(denoiser.history):3}: training {training:.2f}, held out {held_out:.2f}")


# %% solution
def waves(count):
    """Clean signals of 16 samples, each with a phase of its own."""
    phase = torch.linspace(0, 6, count)[:, None]
    return torch.sin(torch.linspace(0, 6, 16) + phase)


def with_noise(clean, size=0.7, seed=None):
    generator = None if seed is None else torch.Generator().manual_seed(seed)  # mended
    return clean + size * torch.randn(clean.shape, generator=generator)


class Denoiser:
    def __init__(self, clean, held_out, seed=0):
        torch.manual_seed(seed)
        self.loader = DataLoader(clean, batch_size=16, shuffle=True)
        self.held_out = held_out
        self.model = nn.Sequential(nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 16))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.005)
        self.history = []

    def loss(self, clean, **noise):
        return nn.functional.mse_loss(self.model(with_noise(clean, **noise)), clean)

    def train_epoch(self):
        self.model.train()
        total = 0.0
        for clean in self.loader:
            loss = self.loss(clean)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            total += loss.item()
        return total / len(self.loader)

    @torch.no_grad()
    def validate(self):
        self.model.eval()
        return self.loss(self.held_out, seed=1234).item()

    def run(self, epochs):
        for _ in range(epochs):
            self.history.append((self.train_epoch(), self.validate()))


if __name__ == "__main__":
    denoiser = Denoiser(waves(32), waves(200))
    for _ in range(4):
        denoiser.run(25)
        training, held_out = denoiser.history[-1]
        print(f"epoch {len(denoiser.history):3}: training {training:.2f}, held out {held_out:.2f}")


# %% check
from itertools import combinations

from torchbook.lab.kit import Trial, require, same


def check(answer: Trial) -> None:
    answer.then("denoiser = Denoiser(clean, held_out, seed=5)  # 32 clean signals")
    answer.then("denoiser.run(4)")
    denoiser, rows, noise = _run(answer, seed=5)
    for a, b in combinations(range(4), 2):
        said = _repeated(rows[a], noise[a], rows[b], noise[b])
        mistake = f"[epochs-repeat] Epochs {a} and {b} train on the same {said}."
        require(not said, mistake, "a new order and new noise in each epoch", f"the same {said}")
    for row, added in zip(rows, noise, strict=True):
        mistake = "[epoch-changed] An epoch no longer has each signal once, with noise of size 0.7."
        sound = sorted(row.tolist()) == list(range(32)) and 0.6 < added.std() < 0.8
        require(sound, mistake, "32 signals, 0.7", f"{len(row)} signals, {added.std():.1f}")

    answer.then("denoiser.validate(), torch.rand(1), denoiser.validate()")
    first, _, second = denoiser.validate(), torch.rand(1), denoiser.validate()
    mistake = "[score-varies] Training is right, but the same weights get two held-out scores."
    require(first == second, mistake, first, second)

    given = []
    with denoiser.model.register_forward_pre_hook(lambda model, inputs: given.append(inputs[0])):
        denoiser.validate()
    size = torch.cat(given).std().item() if given else 0.0  # the held-out signals are all 0
    mistake = "[score-changed] `validate` no longer tests the model on signals with noise."
    require(0.4 < size < 1, mistake, "noise of about the size 0.7", round(size, 1))

    answer.then("# and a second run, with the same seed")
    again, _, _ = _run(answer, seed=5)
    mistake = "[run-varies] The epochs differ now, but a run with the same seed no longer repeats."
    require(again.history == denoiser.history, mistake, denoiser.history[-1], again.history[-1])

    answer.then("# and a third, with seed=50")
    _, other_rows, other_noise = _run(answer, seed=50)
    said = _repeated(rows[3], noise[3], other_rows[3], other_noise[3])
    mistake = f"[seed-ignored] The epochs differ now, but two seeds give epoch 3 the same {said}."
    require(not said, mistake, "another order and other noise", f"the same {said}")


def _run(answer: Trial, seed: int):
    """The denoiser after four epochs, and the order and the noise that it trained on in each."""
    clean = 100 * torch.arange(32.0)[:, None].repeat(1, 16)  # far apart, so noise cannot hide them
    denoiser, given = answer.answer(clean, torch.zeros(4, 16), seed), []

    def record(model, inputs):
        if torch.is_grad_enabled():
            given.append(inputs[0].detach().clone())

    with denoiser.model.register_forward_pre_hook(record):
        denoiser.run(4)
    epochs = torch.cat(given).chunk(4)
    rows = [(epoch.mean(1) / 100).round() for epoch in epochs]
    noise = [epoch - 100 * row[:, None] for epoch, row in zip(epochs, rows, strict=True)]
    return denoiser, rows, noise


def _repeated(rows, noise, other_rows, other_noise) -> str:
    """What two epochs have in common."""
    repeated = {"order": same(rows, other_rows), "noise": same(noise, other_noise, 0.01)}
    return " and the same ".join(name for name, found in repeated.items() if found)
