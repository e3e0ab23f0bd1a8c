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
from typing import Any

from ....practice import require
from ....practice.expecting import explaining
from . import Answer, shared_REFUSALS, shared_same_keys, shared_same_tensor


def check(answer: Answer) -> None:
    def read(state: dict[str, torch.Tensor]) -> Any:
        entries = {
            name: [t.shape, t.tolist(), str(t.dtype).removeprefix("torch.")]
            for name, t in state.items()
        }
        mistakes = {"not str": "The dtype is a string here. Look it up with `getattr`."}
        with explaining(mistakes, *shared_REFUSALS):
            result = answer(json.dumps(entries))
        shared_same_keys(result, state)
        return result

    require(
        getattr(read({"steps": torch.tensor(7)})["steps"], "shape", None) != (7,),
        "The 0-d value 7 came back as a tensor of 7 elements. `torch.Tensor`, with a capital, "
        "takes a bare integer for a size.",
    )
    state = {
        "weight": torch.randn(2, 3),
        "steps": torch.tensor(2**53 + 1),
        "half": torch.randn(2).bfloat16(),
        "mask": torch.tensor([True, False]),
        "small": torch.tensor([-3, 4], dtype=torch.int8),
        "precise": torch.randn(3, dtype=torch.float64),
    }
    result = read(state)
    for name, tensor in state.items():
        narrower = "float32" if tensor.is_floating_point() else "a float"
        mistake = f"`{name}` has the right dtype, but other values. Have they passed through "
        shared_same_tensor(result[name], tensor, f"`{name}`", f"{mistake}{narrower} on the way?")
    require(
        getattr(read({"none": torch.empty(0, 3)})["none"], "shape", None) == (0, 3),
        "A tensor of shape (0, 3) lost its shape. An empty list cannot show it, which is why the "
        "entry has a shape of its own.",
    )
