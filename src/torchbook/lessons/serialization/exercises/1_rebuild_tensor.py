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
from . import Answer, shared_row_order, shared_same_tensor


def check(answer: Answer) -> None:
    for memory in (torch.randn(12), torch.randint(-99, 99, (12,)), torch.randn(12).bfloat16()):
        matrix = memory.view(3, 4)
        cases = [
            (matrix, f"The values are not those in the record. Read its bytes as {memory.dtype}."),
            (matrix.t(), "It fails on a transposed tensor. Use the strides."),
            (matrix[1:], "It fails on `x[1:]`. Use the offset, which counts elements, not bytes."),
            (matrix[1:, 1::2], "It fails on `x[1:, 1::2]`, which has both an offset and gaps."),
            (matrix[2, 1], "It fails on a 0-d tensor, whose shape and strides are both `()`."),
        ]
        for view, mistake in cases:
            layout = view.storage_offset(), tuple(view.shape), view.stride()
            result = answer(shared_row_order(memory), memory.dtype, *layout)
            shared_same_tensor(result, view, "the result", mistake)
