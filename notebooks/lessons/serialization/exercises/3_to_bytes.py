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
from torchbook.lab.kit import Trial, expect, numbers, of_type

from . import row_order

_REFUSALS = {
    "BFloat16": "[bfloat16] NumPy has no bfloat16. Hand it the same bits under a dtype that it "
    "knows.",
    "Float8": "[float8] It fails on float8, which has one byte to an element and which NumPy "
    "lacks. One view, as `torch.uint8`, serves every dtype.",
    "requires grad": "[in-graph] It fails on a parameter. Take the tensor out of the graph first.",
    "cannot be 0": "[zero-dim] A 0-d tensor has no last dimension to stretch into bytes. Flatten "
    "it.",
    "stride(-1)": "[gaps] A view as another dtype needs contiguous elements, and this tensor has "
    "gaps.",
    "view size is not compatible": "[not-contiguous] `view` cannot flatten this tensor. Make it "
    "contiguous first.",
}


def check(answer: Trial) -> None:
    answer.explain(_REFUSALS)
    x = numbers(2, 3)
    views = [x, x.t(), x[1], x[:, 2], x[0].expand(2, 3), torch.nn.Parameter(x), torch.tensor(-20)]
    dtypes = [x.double(), x > 3, (x * 1e6).bfloat16().t(), x[0].to(torch.float8_e4m3fn)]
    for tensor in views + dtypes:
        expected, layout = row_order(tensor), tensor.detach().clone()
        needed_grad = tensor.requires_grad
        result = bytes(of_type(answer(tensor), bytes | bytearray, "bytes"))
        mistake = (
            "[requires-grad] The caller's parameter no longer requires grad, so it would stop "
            "training. `detach()` leaves it alone."
        )
        expect(tensor.requires_grad, needed_grad, mistake)
        mistake = "[other-bytes] These are not the bytes of the tensor's values."
        if len(result) != len(expected):
            mistake = (
                f"[length] It takes {tensor.itemsize} bytes for each of its {tensor.numel()} "
                "elements."
            )
        suspects = {
            "[memory-order] You wrote the order of its memory, and not of its rows.": bytes(
                layout.untyped_storage()
            )
        }
        if tensor.untyped_storage().nbytes() != tensor.nbytes:
            whole = bytes(tensor.untyped_storage())
            suspects[
                "[whole-block] You wrote the whole block behind the view, not its own elements."
            ] = whole
        for dtype in (torch.float16, torch.float32):
            suspects[f"[converted] The values were converted to {dtype}."] = row_order(
                layout.to(dtype)
            )
        suspects[
            "[cast-to-bytes] Each value was converted to one byte. `to(torch.uint8)` changes the "
            "bits, and `view(torch.uint8)` keeps them."
        ] = row_order(layout.to(torch.uint8))
        expect(result, expected, mistake, suspects)
