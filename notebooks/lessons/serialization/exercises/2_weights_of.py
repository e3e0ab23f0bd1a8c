# %% hints
# - Both are called `model.pt`, so look inside. What does a file from `torch.save` begin with?
# - Read four bytes. If they are `b"PK\x03\x04"`, the file is a zip: use `torch.load`, with its
#   defaults. Otherwise use `safetensors.torch.load_file`.
# %% explanation
# The content says what a file is, and the suffix does not. A safetensors file cannot run code, and
# `torch.load` lets no pickle do so while `weights_only` is on. Its error messages suggest turning
# that off, which would not have opened the other kind anyway.

# %% given
import zipfile
from pathlib import Path

import safetensors.torch
import torch


# %% starter
def weights_of(path):
    return torch.load(path)


# %% solution
def weights_of(path):
    with open(path, "rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    return torch.load(path) if is_zip else safetensors.torch.load_file(path)


# %% check
import contextlib
import os
import tempfile
from collections.abc import Mapping
from typing import Any

from torchbook.lab.kit import Trial, expect, of_type, require

_NO_PICKLE = "[not-a-pickle] This file is in safetensors, and you gave it to `torch.load`."
_WRONG_READER = {
    "deserializing header": "[not-safetensors] This file came from `torch.save`, and you gave it "
    "to safetensors.",
    "not a zip file": "[not-a-zip] This file is in safetensors, which is no zip. Look before you "
    "open it.",
    "not in the zipfile format": _NO_PICKLE,
    "Unsupported operand": _NO_PICKLE,
    "invalid load key": _NO_PICKLE,
}


def check(answer: Trial) -> None:
    answer.explain(_WRONG_READER)
    state = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).state_dict()
    writers = {"torch.save": torch.save, "safetensors": safetensors.torch.save_file}
    # On Windows, a file cannot be replaced or deleted while a loaded tensor maps it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for writer, save in writers.items():
            save(state, path := _new_path(folder))
            result = answer(path, note=f"{writer} wrote it")
            keys = sorted(of_type(result, Mapping, "a state dict"))
            expect(keys, sorted(state), "[keys] The keys are not those of the state dict.")
            for name, tensor in state.items():
                expect(
                    result[name],
                    tensor,
                    f"[other-values] `{name}` has the wrong values.",
                    of=f"`{name}`",
                )
        trace = Path(folder, "ran")
        torch.save({"weight": _MakesFolder(trace)}, path := _new_path(folder))
        with contextlib.suppress(Exception):
            answer(path, note="its pickle calls os.mkdir")
        mistake = (
            "[code-ran] Both kinds load, but your function ran the code in a pickle. Leave "
            "`weights_only` on."
        )
        require(not trace.exists(), mistake, "an error", "a new folder")


def _new_path(folder: str) -> str:
    return str(Path(tempfile.mkdtemp(dir=folder), "model.pt"))


class _MakesFolder:
    """Leaves a trace if whoever loads it runs the pickle's code."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.folder),)
