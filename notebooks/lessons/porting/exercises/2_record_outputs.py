# %% hints
# - There are three faults. What can a later layer do to the tensor that the hook kept? What
#   happens on a layer's second call? And what is left on the model afterwards?
# - Append `output.detach().clone()` to the layer's list. Keep what `register_forward_hook`
#   returns, and call its `remove()` in a `finally` block.
# %% explanation
# A recording is a snapshot, so it needs memory of its own. A hook is state that the model holds:
# left in place, it would go on recording, and keep every later batch alive.

# %% starter
def record_outputs(model, x):
    outputs = {}
    for name, layer in model.named_children():

        def hook(layer, inputs, output, name=name):
            outputs[name] = [output]

        layer.register_forward_hook(hook)
    model(x)
    return outputs


# %% solution
def record_outputs(model, x):
    outputs, handles = {}, []
    for name, layer in model.named_children():

        def hook(layer, inputs, output, name=name):
            outputs.setdefault(name, []).append(output.detach().clone())

        handles.append(layer.register_forward_hook(hook))
    try:
        model(x)
    finally:
        for handle in handles:
            handle.remove()
    return outputs


# %% check
import contextlib
from collections.abc import Mapping

import torch
from torch import nn

from torchbook.lab.kit import Trial, Wrong, expect, of_type, require
from torchbook.memory.torch_private import HOOKS


class _Twice(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shift, self.relu = nn.Linear(2, 2), nn.ReLU(inplace=True)
        self.shift.load_state_dict({"weight": torch.eye(2), "bias": torch.tensor([-3.0, 1.0])})

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.shift(self.relu(self.shift(x)))


def check(answer: Trial) -> None:
    model, x = _Twice(), torch.tensor([1.0, 2.0])
    note = "forward is shift(relu(shift(x))); shift adds [-3, 1], and relu works in place"
    outputs = of_type(answer(model, x.clone(), note=note), Mapping, "a dict")
    wanted = {"shift": [[-2.0, 3.0], [-3.0, 4.0]], "relu": [[0.0, 3.0]]}
    if any(isinstance(kept, list) and len(kept) == 3 for kept in outputs.values()):
        mistake = (
            "One list has the outputs of both layers. Either the names share a list, or every hook "
            "reads the loop's last `name`, which the default argument `name=name` prevents."
        )
        raise Wrong(mistake, wanted, outputs)
    mistake = "The keys should be the names of the model's children, and no others."
    expect(sorted(outputs, key=str), sorted(wanted), mistake)
    for name, calls in wanted.items():
        got = of_type(outputs[name], list, "a list of tensors", f"The entry `{name}`")
        count = f"`{name}` needs one tensor for each of its calls."
        require(len(got) == len(calls), count, calls, got)
        for tensor, values in zip(got, map(torch.tensor, calls), strict=True):
            suspects = {
                "The ReLU has overwritten the tensor that you kept.": values.relu(),
                "You kept the layer's input, and not its output.": x,
            }
            expect(tensor, values, f"That is not the output of `{name}`.", suspects)
    _require_no_hooks(model, "Your hooks are still on the model.")
    with contextlib.suppress(RuntimeError):
        answer(model, torch.ones(3), note="an input of the wrong size, so that forward raises")
    _require_no_hooks(model, "When `forward` raises, your hooks stay on the model.")


def _require_no_hooks(model: nn.Module, mistake: str) -> None:
    left = sum(len(vars(layer)[kind]) for layer in model.modules() for kind in HOOKS)
    require(not left, mistake, "no hooks", f"{left} hooks")
