# %% hints
# - Both are zip archives. Which record does one kind have, and the other lack? Its name in
#   `namelist()` starts with a folder, as in `script/data.pkl`.
# - If a name ends with `/constants.pkl`, use `torch.jit.load`, and ask the module that it returns
#   for its `state_dict()`. Otherwise use `torch.load`, with its defaults.
# %% explanation
# The content says what a file is, and the suffix does not. `weights_only=False` would also have
# silenced the error, at the price of running whatever any pickle names. A TorchScript archive is a
# program too, so open only those that you trust.

# %% given
import zipfile

import torch


# %% starter
def weights_of(path):
    return torch.load(path)


# %% solution
def weights_of(path):
    with zipfile.ZipFile(path) as archive:
        is_program = any(name.endswith("/constants.pkl") for name in archive.namelist())
    return torch.jit.load(path).state_dict() if is_program else torch.load(path)


# %% check
import contextlib
import os
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torchbook.lab.kit import Trial, expect, of_type, require

_WRONG_READER = {
    "constants.pkl": "This file came from `torch.save`, and you gave it to `torch.jit.load`.",
    "TorchScript archives": "This file is a TorchScript archive, and you gave it to `torch.load`.",
}


def check(answer: Trial) -> None:
    answer.explain(_WRONG_READER)
    layer = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).eval()
    state, parameters = layer.state_dict(), sorted(dict(layer.named_parameters()))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path, trace = os.path.join(folder, "model.pt"), Path(folder, "ran")
        script = torch.jit.trace(layer, torch.ones(1, 3), check_trace=False)
        saves: list[Any] = [(torch.save, state, "torch.save"), (torch.jit.save, script, "jit.save")]
        for save, saved, writer in saves:
            save(saved, first := os.path.join(folder, "best.pt"))
            os.replace(first, path)
            result = answer(path, note=f"{writer} wrote it, with records such as best/data.pkl")
            mistake = "You returned a whole module. Return its state dict."
            require(not isinstance(result, torch.nn.Module), mistake, "a state dict", "a module")
            keys = sorted(of_type(result, Mapping, "a state dict"))
            suspects = {"You returned only the parameters, and no buffers.": parameters}
            expect(keys, sorted(state), "The keys are not those of the state dict.", suspects)
            for name, tensor in state.items():
                expect(result[name], tensor, f"`{name}` has the wrong values.", of=f"`{name}`")
        torch.save({"weight": _MakesFolder(trace)}, path)
        with contextlib.suppress(Exception):
            answer(path, note="its pickle calls os.mkdir")
        mistake = (
            "Both kinds load, but your function ran the code in a pickle. Leave `weights_only` on."
        )
        require(not trace.exists(), mistake, "an error", "a new folder")


class _MakesFolder:
    """Leaves a trace if whoever loads it runs the pickle's code."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.folder),)
