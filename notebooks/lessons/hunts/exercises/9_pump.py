# %% hints
# - Once a recording has been scored, nothing should hold it. Test that on one: keep only a
#   `weakref.ref` to it, feed a few more, and call the reference. Then list what the monitor keeps
#   from one call to the next.
# - None of the monitor's own tensors grows. But a tensor can hold more than its numbers: print
#   each of them, and read to the end of the line.
# - `hidden` has a `grad_fn`, which leads back through every step to every recording. `eval()`
#   does not stop autograd from recording.
# %% explanation
# Every recording stays alive, although the monitor keeps only a few numbers. `hidden` has a
# `grad_fn`: autograd holds each step's inputs for a backward pass that never comes, and each
# step's graph holds the one before. `eval()` changes only layers such as dropout. Use
# `torch.no_grad()` where nothing trains, and `detach` any state that goes on to the next step
# where something does. A list of losses or a running mean grows in the same way. The rule is in
# lesson 1, part 2.

# %% given
import tracemalloc
from collections import deque

import numpy as np
import torch
from torch import nn


# %% starter
def microphone(seconds):
    """One recording for each second, of 100 frames with 250 samples each."""
    generator = np.random.default_rng(0)
    for _ in range(seconds):
        yield generator.random((100, 250), dtype=np.float32)


class WearModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = nn.Linear(250, 8)
        self.dropout = nn.Dropout(0.1)
        self.cell = nn.GRUCell(8, 16)
        self.head = nn.Linear(16, 1)

    def forward(self, frames, hidden):
        loudness = self.dropout(self.filters(frames).abs().mean(0))
        hidden = self.cell(loudness, hidden)
        return self.head(hidden).sigmoid(), hidden


class Monitor:
    def __init__(self):
        torch.manual_seed(0)
        self.model = WearModel().eval()  # the real one loads trained weights here
        self.hidden = torch.zeros(16)
        self.recent = deque(maxlen=60)
        self.seconds, self.alarms = 0, []

    def feed(self, recording):
        wear, self.hidden = self.model(torch.from_numpy(recording), self.hidden)
        self.recent.append(wear.item())
        self.seconds += 1
        if min(self.recent) > 0.9:
            self.alarms.append(self.seconds)
        return sum(self.recent) / len(self.recent)


if __name__ == "__main__":
    monitor = Monitor()
    tracemalloc.start()
    for recording in microphone(180):
        wear = monitor.feed(recording)
        if monitor.seconds % 60 == 0:
            used = tracemalloc.get_traced_memory()[0] / 1e6
            print(f"minute {monitor.seconds // 60}: wear {wear:.1f}, memory {used:.0f} MB")
    tracemalloc.stop()


# %% solution
def microphone(seconds):
    """One recording for each second, of 100 frames with 250 samples each."""
    generator = np.random.default_rng(0)
    for _ in range(seconds):
        yield generator.random((100, 250), dtype=np.float32)


class WearModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = nn.Linear(250, 8)
        self.dropout = nn.Dropout(0.1)
        self.cell = nn.GRUCell(8, 16)
        self.head = nn.Linear(16, 1)

    def forward(self, frames, hidden):
        loudness = self.dropout(self.filters(frames).abs().mean(0))
        hidden = self.cell(loudness, hidden)
        return self.head(hidden).sigmoid(), hidden


class Monitor:
    def __init__(self):
        torch.manual_seed(0)
        self.model = WearModel().eval()  # the real one loads trained weights here
        self.hidden = torch.zeros(16)
        self.recent = deque(maxlen=60)
        self.seconds, self.alarms = 0, []

    @torch.no_grad()  # mended
    def feed(self, recording):
        wear, self.hidden = self.model(torch.from_numpy(recording), self.hidden)
        self.recent.append(wear.item())
        self.seconds += 1
        if min(self.recent) > 0.9:
            self.alarms.append(self.seconds)
        return sum(self.recent) / len(self.recent)


if __name__ == "__main__":
    monitor = Monitor()
    tracemalloc.start()
    for recording in microphone(180):
        wear = monitor.feed(recording)
        if monitor.seconds % 60 == 0:
            used = tracemalloc.get_traced_memory()[0] / 1e6
            print(f"minute {monitor.seconds // 60}: wear {wear:.1f}, memory {used:.0f} MB")
    tracemalloc.stop()


# %% check
import weakref

from torchbook.lab.kit import Trial, require


class _Saved:
    """A tensor that autograd keeps. Unlike the tensor, this can be counted."""

    def __init__(self, tensor: torch.Tensor, alive: weakref.WeakSet) -> None:
        self.tensor = tensor.detach()
        alive.add(self)


def check(answer: Trial) -> None:
    monitor, original = answer(), Monitor()
    expected = [original.feed(recording) for recording in microphone(240)]
    answer.then("[monitor.feed(recording) for recording in microphone(240)]")
    alive, scores, references, held = weakref.WeakSet(), [], [], []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: _Saved(t, alive), lambda s: s.tensor):
        for recording in microphone(240):
            scores.append(float(monitor.feed(recording)))
            references.append(weakref.ref(recording))
            held.append((sum(reference() is not None for reference in references), len(alive)))
    mistake = "[grad-left-off] Autograd is now off in the whole process, so no model can train."
    require(torch.is_grad_enabled(), mistake, "torch.is_grad_enabled() is True", False)
    for second, (score, before) in enumerate(zip(scores, expected, strict=True), 1):
        mistake = (
            f"[scores-changed] The score after {second} seconds has changed. Does the model still "
            "keep its state?"
        )
        require(abs(score - before) <= 1e-5, mistake, f"{before:.6f}", f"{score:.6f}")

    mistakes = {
        "recordings": "[recordings-alive] The scores are right, but old recordings stay alive.",
        "tensors": "[graph-grows] The recordings are freed, but memory still grows, where "
        "`tracemalloc` cannot see it: autograd keeps more tensors after each second.",
    }
    for (what, mistake), counts in zip(mistakes.items(), zip(*held, strict=True), strict=True):
        early, late = max(counts[:120]), max(counts[120:])
        require(
            late <= early, mistake, f"at most {early} {what}, as in the first two minutes", late
        )
