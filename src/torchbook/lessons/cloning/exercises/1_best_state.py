# %% hints
# - The tensors of a state dict are already detached, and already on the CPU. What do `detach()` and
#   `cpu()` do to them, then?
# - Each tensor needs memory of its own, at the moment when the loss is lowest.
# %% explanation
# `cpu()` copies only sometimes: from a GPU it does, so this bug passes every test there, and
# appears on a laptop. `deepcopy` of the state dict always copies, and it also keeps tied tensors
# tied, which cloning them one by one does not.

# %% given
import copy


# %% starter
def best_state(model, train_one_epoch, epochs):
    lowest, best = float("inf"), None
    for _ in range(epochs):
        loss = train_one_epoch()
        if loss < lowest:
            lowest = loss
            best = {key: value.detach().cpu() for key, value in model.state_dict().items()}
    return best


# %% solution
def best_state(model, train_one_epoch, epochs):
    lowest, best = float("inf"), None
    for _ in range(epochs):
        loss = train_one_epoch()
        if loss < lowest:
            lowest, best = loss, copy.deepcopy(model.state_dict())
    return best


# %% check
from collections.abc import Mapping

import torch

from ....memory import relation
from ....practice import Wrong, require
from . import Answer, State, shared_close, shared_network, shared_scramble, shared_snapshot


def check(answer: Answer) -> None:
    for losses in ([3.0, 1.0, 2.0, 4.0], [0.5, 0.9, 0.7], [5.0, 6.0, 4.0]):
        _try_best_state(answer, losses)


def _try_best_state(answer: Answer, losses: list[float]) -> None:
    model = shared_network()
    history: list[State] = []

    def train_one_epoch() -> float:
        require(len(history) < len(losses), "Call `train_one_epoch` once for each epoch.")
        history.append(shared_snapshot(shared_scramble(model)))
        return losses[len(history) - 1]

    best = answer(model, train_one_epoch, len(losses))
    require(isinstance(best, Mapping), f"Expected a state dict, but got a {type(best).__name__}.")
    require(len(history) == len(losses), "Call `train_one_epoch` once for each epoch.")
    for key, live in model.state_dict().items():
        require(key in best, f"Your state has no `{key}`. Keep every entry of the state dict.")
        require(
            isinstance(best[key], torch.Tensor) and best[key].shape == live.shape,
            f"`{key}` should be a tensor of shape {tuple(live.shape)}.",
        )
        require(
            best[key].dtype == live.dtype,
            f"`{key}` was {live.dtype}, and yours is {best[key].dtype}. A copy keeps the dtype.",
        )
        require(
            relation(best[key], live) == "separate",
            f"Your `{key}` shares memory with the model, so any training changes it. Which call "
            "always makes new memory?",
        )
    if not shared_close(best, history[losses.index(min(losses))]):
        require(
            not shared_close(best, history[-1]),
            "The memory is your own, but it has the values of the last epoch. Make the copy at "
            "the best epoch, before training goes on, and let no worse epoch replace it.",
        )
        raise Wrong("These are not the values of the epoch with the lowest loss.")
