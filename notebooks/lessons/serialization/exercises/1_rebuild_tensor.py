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

_ERRORS = {
    "multiple of element size": "[offset-in-bytes] `frombuffer` counts its `offset` in bytes, "
    "and the pickle counts in elements.",
    "out of bounds for storage": "[past-the-end] Your view reaches past the end of its memory. "
    "It needs the whole record, and an offset and strides that count elements, each applied once.",
    "invalid for input of size": "[strides-ignored] The record is the whole storage, so `view` "
    "and `reshape` cannot pick this tensor out of it. Use the offset and the strides.",
    "Cannot interpret": "[through-numpy] NumPy does not know torch's dtypes. Use "
    "`torch.frombuffer`.",
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    for memory in (numbers(12), -numbers(12).long(), numbers(12).bfloat16()):
        x, note = memory.view(3, 4), f"record is the bytes of {memory.tolist()}"
        for view in [x, x.t(), x[1:], x[1:, 1::2], x[2, 1], x[1].expand(2, 4)]:
            offset, shape, strides = int(view.storage_offset()), tuple(view.shape), view.stride()
            result = answer(row_order(memory), memory.dtype, offset, shape, strides, note=note)
            suspects = {
                "[offset-ignored] The offset was ignored.": memory.as_strided(shape, strides, 0),
                "[strides-ignored] The elements were read one after another. Use the "
                "strides.": memory[offset : offset + view.numel()].view(shape),
                "[offset-in-bytes] The offset counts elements, and not bytes.": memory.as_strided(
                    shape, strides, offset // memory.itemsize
                ),
            }
            each_byte = memory.view(torch.uint8).to(memory.dtype).as_strided(shape, strides, offset)
            suspects["[bytes-as-values] Each byte became one element. Read them as `dtype`."] = (
                each_byte
            )
            as_float = memory.view(torch.float32).to(memory.dtype)
            if memory.dtype != torch.float32 and view.is_same_size(x) and len(as_float) >= 12:
                mistake = "[read-as-float] The bytes were read as float32, and then converted."
                suspects[mistake] = as_float.as_strided(shape, strides, offset)
            expect(
                result,
                view,
                "[other-values] The shape and the dtype are right, but not the values.",
                suspects,
            )
