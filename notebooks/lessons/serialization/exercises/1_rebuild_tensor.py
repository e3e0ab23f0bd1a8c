# %% hints
# - First turn the whole record into a flat tensor of the right dtype, as the cell with
#   `torch.frombuffer` did. Then lay a view over it.
# - `memory.as_strided(shape, strides, offset)` counts in elements, as the pickle does.
# %% explanation
# That is nearly all that `_rebuild_tensor_v2` does. The record is a block of memory, and the pickle
# describes a tensor object over it. Any language that can unzip a file and follow the pickle can
# therefore read a `.pt` file, without Python.

# %% given
import torch


# %% starter
def rebuild_tensor(record, dtype, offset, shape, strides):
    """`record` is the bytes of a whole storage."""
    ...


# %% solution
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=dtype)
    return memory.as_strided(shape, strides, offset)


# %% check
from torchbook.lab.kit import Trial, expect, numbers

from . import row_order


def check(answer: Trial) -> None:
    for memory in (numbers(12), -numbers(12).long(), numbers(12).bfloat16()):
        x, note = memory.view(3, 4), f"record is the bytes of {memory.tolist()}"
        for view in [x, x.t(), x[1:], x[1:, 1::2], x[2, 1], x[1].expand(2, 4)]:
            offset, shape, strides = int(view.storage_offset()), tuple(view.shape), view.stride()
            result = answer(row_order(memory), memory.dtype, offset, shape, strides, note=note)
            suspects = {
                "The offset was ignored. Use the offset.": memory.as_strided(shape, strides, 0),
                "The elements were read one after another. Use the strides.": memory[
                    offset : offset + view.numel()
                ].view(shape),
                "The offset counts elements, and not bytes.": memory.as_strided(
                    shape, strides, offset // memory.itemsize
                ),
            }
            expect(result, view, "The shape and the dtype are right, but not the values.", suspects)
