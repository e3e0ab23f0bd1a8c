# %% hints
# - NumPy need not know what the bytes mean. `view(torch.uint8)` reads the same memory as bytes,
#   whatever the dtype.
# - That view needs a contiguous tensor with at least one dimension, outside the graph: `detach()`,
#   `contiguous()` and `view(-1)` come first.
# %% explanation
# Conversion with `to` keeps the meaning as best it can and changes the bits; a `view` keeps the
# bits, which is what a file needs. One corner remains: a single element cut from a column counts as
# contiguous, yet keeps a stride that `view(torch.uint8)` refuses.
# `clone(memory_format=torch.contiguous_format)` covers that too.

# %% given
import torch


# %% starter
def to_bytes(tensor):
    return tensor.numpy().tobytes()


# %% solution
def to_bytes(tensor):
    flat = tensor.detach().clone(memory_format=torch.contiguous_format).view(-1)
    return flat.view(torch.uint8).numpy().tobytes()


# %% check
from ....practice import require
from ....practice.expecting import explaining
from . import Answer, shared_REFUSALS, shared_row_order


def check(answer: Answer) -> None:
    matrix = torch.randn(3, 6)
    cases = [
        (matrix, "a plain matrix", "the bytes are not those of its values."),
        (matrix.t(), "a transposed matrix", "you wrote the order of its memory, not of its rows."),
        (matrix[1], "one row of a matrix", "the bytes are not those of that row."),
        (matrix[:, 2], "one column of a matrix", "the bytes are not those of that column."),
        (torch.tensor(-20), "a 0-d int64", "the bytes are not those of its value."),
        (torch.nn.Parameter(matrix), "a parameter", "the bytes are not those of its values."),
        ((matrix * 1e6).bfloat16().t(), "bfloat16", "the values were converted to another dtype."),
        (matrix[0, :3].to(torch.float8_e4m3fn), "float8", "the bytes are not those of its values."),
    ]
    refusals = {
        "BFloat16": "NumPy has no bfloat16. Hand it the same bits under a dtype that it knows.",
        "Float8": "It fails on float8, which has one byte to an element and which NumPy lacks too. "
        "One view, as `torch.uint8`, serves every dtype.",
        "requires grad": "It fails on a parameter. Take the tensor out of the graph first.",
        "cannot be 0": "A 0-d tensor has no last dimension to stretch into bytes. Flatten it.",
        "stride(-1)": "A view as another dtype needs contiguous elements, and a transposed "
        "matrix or a column has gaps. Make it contiguous first.",
    }
    for tensor, subject, mistake in cases:
        expected = shared_row_order(tensor)
        with explaining(refusals, *shared_REFUSALS):
            result = answer(tensor)
        require(
            isinstance(result, bytes | bytearray),
            f"Expected bytes, but got a {type(result).__name__}.",
        )
        require(
            len(result) == len(expected),
            f"For {subject} there should be {len(expected)} bytes, but you gave {len(result)}. "
            "Write the tensor's own elements, in its own dtype.",
        )
        require(result == expected, f"For {subject}, {mistake}")
