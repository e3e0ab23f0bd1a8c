# %% hints
# - `int.from_bytes(file.read(8), "little")` is the length of the header. Read that many bytes, give
#   them to `json.loads`, and look up the name.
# - The offsets count from the end of the header, so `file.seek(8 + length + start)`. Read
#   `stop - start` bytes, and finish with `torch.frombuffer` and `view`.
# %% explanation
# Three small reads fetch one tensor from a file of any size. That is how a model too large for one
# machine is loaded, a part on each. A reader for strangers' files must also check the length and
# the offsets against the file's size, before it allocates anything.

# %% given
import json

import torch

DTYPES = {"F32": torch.float32, "BF16": torch.bfloat16, "I64": torch.int64}


# %% starter
def read_one(file, name):
    """The tensor called `name` in an open safetensors file."""
    ...


# %% solution
def read_one(file, name):
    length = int.from_bytes(file.read(8), "little")
    entry = json.loads(file.read(length))[name]
    start, stop = entry["data_offsets"]
    file.seek(8 + length + start)
    data = bytearray(file.read(stop - start))
    return torch.frombuffer(data, dtype=DTYPES[entry["dtype"]]).view(entry["shape"])


# %% check
import io
from typing import Any

import safetensors.torch

from ....practice import require
from ....practice.expecting import explaining
from . import Answer, shared_REFUSALS, shared_same_tensor


def check(answer: Answer) -> None:
    state = {
        "embedding": torch.randn(20_000),
        "weight": torch.randn(2, 3),
        "steps": torch.tensor(-20),
        "bias": torch.randn(5).bfloat16(),
    }
    data = safetensors.torch.save(state)
    header = "That is not the header. It follows 8 bytes that give its length, low byte first."
    count = "You read the wrong number of bytes. `data_offsets` is a start and a stop."
    mistakes = {
        "can't decode": header,
        "Expecting value": header,
        "Extra data": header,
        "multiple of element size": count,
        "invalid for input of size": count,
        "got ()": "A 0-d tensor has the shape `[]`. Pass the shape as a list, without `*`.",
    }
    for name in ["weight", "steps", "bias"]:
        file = _CountingFile(data)
        with explaining(mistakes, *shared_REFUSALS):
            result = answer(file, name)
        shared_same_tensor(
            result,
            state[name],
            f"`{name}`",
            f"`{name}` was read from the wrong place. The offsets count from the end of the "
            "header, which is 8 bytes plus its length into the file.",
        )
        require(
            file.bytes_read < len(data) / 2,
            f"The tensor is right, but you read {file.bytes_read:,} bytes to get "
            f"{state[name].nbytes}. Skip the other tensors with `file.seek`.",
        )


class _CountingFile(io.BytesIO):
    bytes_read = 0

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.bytes_read += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self.bytes_read += count
        return count
