"""The notebook's job in Python alone, with the effect of any of its five faults put in.

The widget draws these curves, so that it needs no compiler. A test holds them to the real ones.
"""

import copy
import functools

import torch
from torch import Tensor, nn

from torchbook import NonNegativeParameter
from torchbook.lab.kit import private_random_state

IN_CPP = range(3, 6)  # epochs
_EPOCHS, _ROWS, _BATCH, _SEED, _RATE, _TAU = 8, 128, 8, 1000, 0.025, 0.1


class _Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(4, 16), nn.Linear(16, 1)
        self.noise = NonNegativeParameter([3.0])
        self.hidden.weight = nn.Parameter(torch.linalg.qr(torch.randn(16, 4).double()).Q)
        self.double()

    def forward(self, rows: Tensor, clamped: bool) -> Tensor:
        error = self.out(self.hidden(rows[:, :4]).tanh()) - rows[:, 4:]
        level = self.noise().clamp(min=1) if clamped else self.noise()
        return (level.log() + (error / level).square() / 2).mean()


@functools.cache
def curves(faulty: frozenset[str]) -> Tensor:
    """The two losses, by epoch and step. `faulty` holds the ids of the unrepaired exercises."""
    with private_random_state(), torch.enable_grad():
        x = torch.randn(2 * _ROWS, 4, dtype=torch.float64)
        y = x[:, :1].sin() + x[:, 1:2] / 2 + 0.4 * torch.randn_like(x[:, :1])
        train, held_out = torch.cat([x, y], dim=1).split(_ROWS)
        torch.default_generator.manual_seed(1)
        return _train(_Net(), train, held_out, faulty)


def _train(model: _Net, train: Tensor, held_out: Tensor, faulty: frozenset[str]) -> Tensor:
    average, losses = copy.deepcopy(model), []
    for epoch in range(_EPOCHS):
        if epoch == IN_CPP.start:
            left_behind = copy.deepcopy((model, average))
            if "save_network" in faulty:
                for weight in (model.hidden.weight.detach(), average.hidden.weight.detach()):
                    weight.copy_(weight.t().flatten().clone().view(weight.shape))
            if "restore_networks" in faulty:
                average = model
        if epoch == IN_CPP.stop:
            model, average = (
                left_behind if "take_back" in faulty else (model, copy.deepcopy(average))
            )
        clamped = epoch in IN_CPP and "noise_level" in faulty
        shuffle = IN_CPP.start if epoch in IN_CPP and "training_rows" in faulty else epoch
        order = torch.randperm(_ROWS, generator=torch.Generator().manual_seed(_SEED + shuffle))
        weights, averages = list(model.parameters()), list(average.parameters())
        for rows in train[order].split(_BATCH):
            loss = model(rows, clamped)
            gradients = torch.autograd.grad(loss, weights)
            # SGD and a soft update, written out, since the reader is waiting for the widget.
            with torch.no_grad():
                for weight, mean, gradient in zip(weights, averages, gradients, strict=True):
                    mean.lerp_(weight.sub_(gradient, alpha=_RATE), _TAU)
                losses.append([loss.item(), average(held_out, clamped).item()])
    return torch.tensor(losses, dtype=torch.float64).view(_EPOCHS, -1, 2)
