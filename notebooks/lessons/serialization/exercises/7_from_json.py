# %% hints
# - `torch.Tensor(...)` always makes float32, and takes a bare integer for a size.
#   `torch.tensor(values, dtype=...)` does neither.
# - `getattr(torch, "int64")` is `torch.int64`. Give the dtype when you make the tensor, not
#   afterwards. And what shape does `[]` have, if nobody says?
# %% explanation
# The values, the dtype and the shape are three facts, and none follows from the others. A
# conversion after the tensor is made comes too late, as the digits are already gone.
# `[shape, values, dtype]` is the layout that `tb.save_state` writes.

# %% given
import json

import torch


# %% starter
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.Tensor(values) for name, (shape, values, dtype) in entries}


# %% solution
def from_json(text):
    state = {}
    for name, (shape, values, dtype) in json.loads(text).items():
        state[name] = torch.tensor(values, dtype=getattr(torch, dtype)).reshape(shape)
    return state


# %% check
from collections.abc import Mapping

from torchbook.lab.kit import Trial, expect, of_type, require

_ERRORS = {
    "not str": "[dtype-string] The dtype is a string here. Look it up with `getattr`.",
    "KeyError": "[dtype-table] A look-up failed. If it is in a table of dtypes, use "
    "`getattr(torch, dtype)`, which knows them all.",
    "not understood": "[through-numpy] NumPy has no bfloat16. Make the tensor with `torch.tensor`.",
    **dict.fromkeys(
        ["got ()", "missing 1 required positional"],
        "[unpacked-shape] A 0-d tensor has the shape `[]`. Pass the shape as a list, without `*`.",
    ),
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    others = [torch.bfloat16, torch.float16, torch.int8, torch.uint8, torch.int16, torch.int32]
    for state in [
        {"steps": torch.tensor(7)},
        {"weight": torch.tensor([[0.5, -2.0], [3.0, 1.25]]), "mask": torch.tensor([True, False])},
        *({"values": torch.tensor([3, 100], dtype=dtype)} for dtype in others),
        {"precise": torch.tensor([0.1, 1 / 3], dtype=torch.float64)},
        {"steps": torch.tensor(2**53 + 1)},
        {"none": torch.empty(0, 3)},
        {"one": torch.ones(1, 1), "no_ids": torch.empty(0, 2, dtype=torch.int64)},
    ]:
        entries = {name: [t.shape, t.tolist(), str(t.dtype)[6:]] for name, t in state.items()}
        result = of_type(answer(json.dumps(entries)), Mapping, "a dict of tensors")
        expect(sorted(result, key=str), sorted(state), "[keys] The keys are not those of the text.")
        for name, tensor in state.items():
            shape = tuple(getattr(result[name], "shape", tensor.shape))
            mistake = (
                "[integer-as-size] `torch.Tensor`, with a capital, takes a bare integer for a size."
            )
            require(shape != (7,), mistake, "the 0-d value 7", "a tensor of 7 elements")
            mistake = (
                "[empty-shape] The shape was lost. An empty list cannot show it, so use the "
                "entry's shape."
            )
            require(shape != (0,), mistake, tuple(tensor.shape), shape)
            mistake = f"[other-values] `{name}` has the right dtype, but other values."
            if name in ("precise", "steps"):
                mistake += " [digits-lost] Have they passed through a narrower float on the way?"
            expect(result[name], tensor, mistake, of=f"`{name}`")
