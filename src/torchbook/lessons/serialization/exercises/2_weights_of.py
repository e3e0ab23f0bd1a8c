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

from ....practice import require
from ....practice.expecting import explaining
from . import Answer, shared_REFUSALS, shared_same_keys, shared_same_tensor


def check(answer: Answer) -> None:
    layer = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).eval()
    parameters = [name for name, _ in layer.named_parameters()]
    wrong_reader = {
        "constants.pkl": "This file came from `torch.save`, and you gave it to `torch.jit.load`.",
        "TorchScript archives": "This file is a TorchScript archive, and you gave it to "
        "`torch.load`. Its records are in a folder, as in `script/constants.pkl`.",
    }
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path, trace = os.path.join(folder, "model.pt"), Path(folder, "ran")
        for save, saved in [
            (torch.save, layer.state_dict()),
            (torch.jit.save, torch.jit.trace(layer, torch.ones(1, 3), check_trace=False)),
        ]:
            save(saved, path)  # type: ignore[operator]
            with explaining(wrong_reader, *shared_REFUSALS):
                result = answer(path)
            require(
                not isinstance(result, torch.nn.Module),
                "You returned a whole module. Return its state dict.",
            )
            require(
                not isinstance(result, Mapping) or list(result) != parameters,
                "You returned only the parameters. A state dict has the buffers too.",
            )
            shared_same_keys(result, layer.state_dict())
            for name, tensor in layer.state_dict().items():
                shared_same_tensor(
                    result[name], tensor, f"`{name}`", f"`{name}` has the wrong values."
                )
        torch.save({"weight": _MakesFolder(trace)}, path)
        with contextlib.suppress(Exception):
            answer(path)
        require(
            not trace.exists(),
            "Both kinds load, but given a pickle that calls a function, your function ran the "
            "code. Leave `weights_only` on.",
        )


class _MakesFolder:
    """Leaves a trace if whoever loads it runs the pickle's code."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.folder),)
