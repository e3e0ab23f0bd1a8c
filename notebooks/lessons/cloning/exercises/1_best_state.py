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

from torchbook.lab.kit import Trial, expect, memory, of_type, require, tensor_of, unchanged

from . import State, network, scramble, snapshot


def check(answer: Trial) -> None:
    for losses in ([3, 1, 2, 4], [0.5, 0.9, 0.7], [50, 60, 40], [-1, -3, -2], [1, 0, 2], [7]):
        _try(answer, [float(loss) for loss in losses])
    _try(answer, [2.0, 1.0, 3.0], tied=True)


def _why(losses: list[float], epoch: int) -> str:
    """What can lead to the values of `epoch`, which is not the best."""
    if epoch and losses[epoch] < losses[epoch - 1]:
        return (
            "[last-loss] That epoch beats only the one before it. Does `lowest` change in an "
            "epoch that is not the best?"
        )
    if epoch == len(losses) - 1:
        return (
            "[last-epoch] That is the last epoch. Either `lowest` is never updated, so that every "
            "epoch counts as the best, or the copy is made after more training."
        )
    return "Either it was copied at another time, or that one was chosen."


def _try(answer: Trial, losses: list[float], tied: bool = False) -> None:
    model, epochs = network(), len(losses)
    if tied:
        model[2].weight = model[0].weight
        model[0].requires_grad_(False)
    history: list[State] = []
    untrained = snapshot(model)
    once = "[call-count] Call `train_one_epoch` once for each epoch."

    def train_one_epoch() -> float:
        require(len(history) < epochs, once, f"{epochs} calls", f"{epochs + 1} or more")
        history.append(snapshot(scramble(model)))
        return losses[len(history) - 1]

    note = f"the losses, from epoch 0, are {losses}"
    note += "; layer 0 is frozen, and 2.weight is 0.weight" * tied
    kept = unchanged(model=model)
    best = answer(model, train_one_epoch, epochs, note=note)
    kept()
    require(len(history) == epochs, once, f"{epochs} calls", len(history))
    mistake = (
        "[no-return] The result is `None`. Either a `return` is missing, or no epoch counted as "
        "the best."
    )
    require(best is not None, mistake, "a state dict", best)
    of_type(best, Mapping, "a state dict")
    state, lowest = model.state_dict(), losses.index(min(losses))
    for key, live in state.items():
        mistake = f"[missing-key] Your state has no `{key}`."
        if key in dict(model.named_buffers()):
            mistake += " [buffer-missing] It is a buffer, so `named_parameters()` leaves it out."
        elif key not in dict(model.named_parameters()):
            mistake += " [tie-missing] It is tied, and `named_parameters()` gives only one name."
        elif not model.get_parameter(key).requires_grad:
            mistake += " [frozen-skipped] It is frozen, but a state dict has it too."
        require(key in best, mistake, list(state), list(best))
        mistake = (
            f"Your `{key}` shares memory with the model, so any training changes it. `detach()`, "
            "`cpu()` and a shallow copy of the dict all keep that memory. Which call always "
            "makes new memory?"
        )
        memory(False, mistake, yours=tensor_of(best[key], live.shape, f"`{key}`"), in_model=live)
        suspects = {
            f"[other-epoch] Your `{key}` has the values of epoch {epoch}, and the loss was lowest "
            f"in epoch {lowest}. {_why(losses, epoch)}": then[key]
            for epoch, then in enumerate(history)
        }
        suspects[f"[too-early] Your `{key}` was copied before any training."] = untrained[key]
        mistake = f"[no-epoch] Your `{key}` does not have the values of any epoch."
        expect(best[key], history[lowest][key], mistake, suspects, of=f"`{key}`")
