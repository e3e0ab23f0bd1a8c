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


def check(answer: Trial) -> None:
    answer.explain({"not str": "The dtype is a string here. Look it up with `getattr`."})
    others = [torch.bfloat16, torch.float16, torch.int8, torch.uint8, torch.int16, torch.int32]
    for state in [
        {"steps": torch.tensor(7)},
        {"weight": torch.tensor([[0.5, -2.0], [3.0, 1.25]]), "mask": torch.tensor([True, False])},
        *({"values": torch.tensor([3, 100], dtype=dtype)} for dtype in others),
        {"precise": torch.tensor([0.1, 1 / 3], dtype=torch.float64)},
        {"steps": torch.tensor(2**53 + 1)},
        {"none": torch.empty(0, 3)},
    ]:
        entries = {name: [t.shape, t.tolist(), str(t.dtype)[6:]] for name, t in state.items()}
        result = of_type(answer(json.dumps(entries)), Mapping, "a dict of tensors")
        expect(sorted(result, key=str), sorted(state), "The keys are not those of the text.")
        for name, tensor in state.items():
            shape = tuple(getattr(result[name], "shape", tensor.shape))
            mistake = "`torch.Tensor`, with a capital, takes a bare integer for a size."
            require(shape != (7,), mistake, "the 0-d value 7", "a tensor of 7 elements")
            mistake = "The shape was lost. An empty list cannot show it, so use the entry's shape."
            require(shape != (0,), mistake, tuple(tensor.shape), shape)
            mistake = f"`{name}` has the right dtype, but other values."
            if name in ("precise", "steps"):
                mistake += " Have they passed through a narrower float on the way?"
            expect(result[name], tensor, mistake, of=f"`{name}`")
