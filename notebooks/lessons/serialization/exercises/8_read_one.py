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
import tempfile
from pathlib import Path
from typing import Any

import safetensors.torch

from torchbook.lab.kit import Trial, expect, numbers, require

from . import row_order

_LENGTH = "[length] The length is far too large. It is the first 8 bytes, with the low byte first."
_HEADER = (
    "[header] What you parsed is not exactly the header. It follows the 8 bytes that give its "
    "length."
)
_COUNT = (
    "[byte-count] The bytes do not fit the shape. Either their number is wrong (`data_offsets` "
    "is a start and a stop), or their dtype is."
)
_ERRORS = {
    **dict.fromkeys(["OverflowError", "MemoryError"], _LENGTH),
    **dict.fromkeys(["UnicodeDecodeError", "JSONDecodeError"], _HEADER),
    **dict.fromkeys(["multiple of element size", "invalid for input of size"], _COUNT),
    "buffer length (0)": "[no-bytes] You read no bytes. Did `seek` go past the end of the file?",
    "not str": "[dtype-string] The header's dtype is a string. Look it up in `DTYPES`.",
    "got ()": "[unpacked-shape] A 0-d tensor has the shape `[]`. Pass the shape as a list, "
    "without `*`.",
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    state = {"weight": numbers(2, 3), "steps": torch.tensor(-20), "bias": numbers(5).bfloat16()}
    data = safetensors.torch.save(state | {"embedding": torch.randn(20_000)}, {"format": "pt"})
    length = int.from_bytes(data[:8], "little")
    header = json.loads(data[8 : 8 + length])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.safetensors")).write_bytes(data)
        for name, tensor in state.items():
            with _CountingFile(str(path)) as file:
                note = f"the header has {length} bytes, and its entry is {header[name]}"
                result = answer(file, name, note=note)
            suspects, start = {}, header[name]["data_offsets"][0]
            for skipped in (0, 8, length):
                read = bytearray(data[skipped + start :][: tensor.nbytes])
                suspects[
                    f"[offset-origin] You counted the offsets from byte {skipped} of the file. "
                    "They count from the end of the header, which is 8 bytes plus its length "
                    "into the file."
                ] = torch.frombuffer(read, dtype=tensor.dtype).view(tensor.shape)
            mistake = "[other-values] The shape and dtype are right, but not the values."
            first = data[8 + length :][: tensor.nbytes]
            if torch.is_tensor(result) and row_order(result) == first:  # bytes, as they may be NaN
                mistake = (
                    "[no-seek] You read the bytes that follow the header. `seek` to this tensor's "
                    "own, which `data_offsets` gives."
                )
            expect(result, tensor, mistake, suspects)
            mistake = (
                "[reads-others] The tensor is right, but you read others too. Skip them with "
                "`file.seek`."
            )
            needed = f"about {8 + length + tensor.nbytes} bytes read"
            require(file.count < len(data) / 2, mistake, needed, file.count)


class _CountingFile(io.FileIO):
    count = 0  # of bytes read

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.count += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self.count += count
        return count
