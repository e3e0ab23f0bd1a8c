# %% hints
# - An agent can learn only from what it remembers, and a memory should stay as it was made. Make
#   a new `Walker`, and put `walker.train(20)` inside `tb.watch(walker=walker)`.
# - Print the first item of `walker.memory`, train for a few more steps, and print it again. Who
#   else holds those numbers?
# - `observe` returns the same array every time, and `as_tensor` does not copy it. A copy has to
#   be made before the corridor's next step writes into that array.
# %% explanation
# `tb.watch` shows that the items of the memory share one array, which the corridor also holds.
# So every remembered observation showed the cell where the walker stands now. Simulators and
# cameras often fill one array again and again. Copy it as soon as you get it: a copy made when
# the move is stored is too late for the observation from before the move. The rule is in lesson
# 1, part 4.

# %% given
import copy
import random
from collections import deque

import numpy as np
import torch
from torch import nn


# %% starter
class Corridor:
    """Action 0 goes left, and 1 goes right. Leaving by the right end earns 1."""

    def __init__(self, length):
        self.length, self.cell = length, 0
        self.sensors = np.zeros(length, dtype=np.float32)

    def observe(self):
        self.sensors[:] = np.arange(self.length) == self.cell
        return self.sensors

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action else -1))
        done = self.cell == self.length
        if done:
            self.cell = 0
        return self.observe(), float(done), done


class Walker:
    def __init__(self, length=4):
        torch.manual_seed(0)
        self.env, self.random = Corridor(length), random.Random(0)
        self.q = nn.Linear(length, 2, bias=False)
        self.target = copy.deepcopy(self.q).requires_grad_(False)
        self.optimizer = torch.optim.SGD(self.q.parameters(), lr=1.0)
        self.memory, self.steps = deque(maxlen=1000), 0

    def remember(self, *move):
        self.memory.append([torch.as_tensor(part) for part in move])

    def learn(self):
        batch = self.random.choices(self.memory, k=16)
        before, action, reward, after, done = map(torch.stack, zip(*batch, strict=True))
        wanted = reward + 0.9 * self.target(after).amax(1) * ~done
        guessed = self.q(before).gather(1, action[:, None]).squeeze(1)
        self.optimizer.zero_grad()
        nn.functional.mse_loss(guessed, wanted).backward()
        self.optimizer.step()

    def train(self, steps):
        before = self.env.observe()
        for _ in range(steps):
            action = self.random.randrange(2)  # Q-learning can learn from a random walk
            after, reward, done = self.env.step(action)
            self.remember(before, action, reward, after, done)
            self.learn()
            before, self.steps = after, self.steps + 1
            if self.steps % 10 == 0:
                self.target.load_state_dict(self.q.state_dict())


if __name__ == "__main__":
    walker = Walker()
    walker.train(300)
    for cell, (left, right) in enumerate(walker.q(torch.eye(4)).tolist()):
        print(f"cell {cell}: left is worth {left:.2f}, and right {right:.2f}")


# %% solution
class Corridor:
    """Action 0 goes left, and 1 goes right. Leaving by the right end earns 1."""

    def __init__(self, length):
        self.length, self.cell = length, 0
        self.sensors = np.zeros(length, dtype=np.float32)

    def observe(self):
        self.sensors[:] = np.arange(self.length) == self.cell
        return self.sensors.copy()  # mended

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action else -1))
        done = self.cell == self.length
        if done:
            self.cell = 0
        return self.observe(), float(done), done


class Walker:
    def __init__(self, length=4):
        torch.manual_seed(0)
        self.env, self.random = Corridor(length), random.Random(0)
        self.q = nn.Linear(length, 2, bias=False)
        self.target = copy.deepcopy(self.q).requires_grad_(False)
        self.optimizer = torch.optim.SGD(self.q.parameters(), lr=1.0)
        self.memory, self.steps = deque(maxlen=1000), 0

    def remember(self, *move):
        self.memory.append([torch.as_tensor(part) for part in move])

    def learn(self):
        batch = self.random.choices(self.memory, k=16)
        before, action, reward, after, done = map(torch.stack, zip(*batch, strict=True))
        wanted = reward + 0.9 * self.target(after).amax(1) * ~done
        guessed = self.q(before).gather(1, action[:, None]).squeeze(1)
        self.optimizer.zero_grad()
        nn.functional.mse_loss(guessed, wanted).backward()
        self.optimizer.step()

    def train(self, steps):
        before = self.env.observe()
        for _ in range(steps):
            action = self.random.randrange(2)  # Q-learning can learn from a random walk
            after, reward, done = self.env.step(action)
            self.remember(before, action, reward, after, done)
            self.learn()
            before, self.steps = after, self.steps + 1
            if self.steps % 10 == 0:
                self.target.load_state_dict(self.q.state_dict())


if __name__ == "__main__":
    walker = Walker()
    walker.train(300)
    for cell, (left, right) in enumerate(walker.q(torch.eye(4)).tolist()):
        print(f"cell {cell}: left is worth {left:.2f}, and right {right:.2f}")


# %% check
import contextlib

from torchbook.lab.kit import Trial, require, same


def check(answer: Trial) -> None:
    wrong = "[values] The values are not yet those of the corridor. "
    split = "[first-move] One call of `train` learns the values, but many short calls do not. "
    for length, calls, mistake in [(4, 1, wrong), (3, 1, wrong), (3, 150, split)]:
        walker, steps = answer(length=length), 300 // calls
        answer.then(f"walker.train({steps})" + (f"  # {calls} times" if calls > 1 else ""))
        for _ in range(calls):
            walker.train(steps)
        answer.then("walker.q(torch.eye({}))  # left and right, in each cell", length)
        right = 0.9 ** torch.arange(length - 1, -1, -1)
        left = 0.9 * right[(torch.arange(length) - 1).clamp_min(0)]
        true, learned = torch.stack([left, right], 1), walker.q(torch.eye(length)).detach()
        require(same(learned, true, within=0.03), mistake + _remembered(walker), true, learned)


def _remembered(walker) -> str:
    """What is wrong with the memory, if it still has the form that it had."""
    with contextlib.suppress(AttributeError, TypeError, ValueError, RuntimeError):
        before, _, _, after, _ = map(torch.stack, zip(*walker.memory, strict=True))
        if len(before) < 20:
            return f"[memory-short] The memory holds only {len(before)} of the 300 moves."
        stuck = [k for k, x in [("before", before), ("after", after)] if (x == x[0]).all()]
        if stuck:
            names = "` and the same `".join(stuck)
            return f"[one-array] All the remembered moves have the same `{names}`."
        if before.equal(after):
            return "[copied-late] In each move, `before` equals `after`. When is `before` copied?"
        if not before[1:].equal(after[:-1]):
            return "[gap] A remembered move does not always begin where the one before it ended."
    return ""
