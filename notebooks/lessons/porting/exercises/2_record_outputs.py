# %% hints
# - There are three faults. What can a later layer do to the tensor that the hook kept? What
#   happens on a layer's second call? And what is left on the model afterwards?
# - Append `output.detach().clone()` to the layer's list. Keep what `register_forward_hook`
#   returns, and call its `remove()` in a `finally` block.
# %% explanation
# A recording is a snapshot, so it needs memory of its own. A hook is state that the model holds:
# left in place, it would go on recording, and keep every later batch alive. Other hooks belong to
# someone else, so remove your own by their handles.

# %% given
import copy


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
from collections.abc import Callable, Mapping

import torch
from torch import nn

from torchbook.lab.kit import Trial, Wrong, expect, of_type, require, unchanged


class _Twice(nn.Module):
    def __init__(self, on_forward: Callable[[nn.Module], None]) -> None:
        super().__init__()
        self.on_forward = on_forward
        self.shift, self.relu = nn.Linear(2, 2), nn.Sequential(nn.ReLU(inplace=True))
        self.shift.load_state_dict({"weight": torch.eye(2), "bias": torch.tensor([-3.0, 1.0])})

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        self.on_forward(self)
        return self.shift(self.relu(self.shift(x)))


def check(answer: Trial) -> None:
    modes: list[dict[str, bool]] = []  # at each run of forward
    model, x = _Twice(lambda module: modes.append(_modes(module))), torch.tensor([1.0, 2.0])
    # The model has a past: hooks of its own, eval mode, a frozen bias, and gradients.
    model.shift.eval().bias.requires_grad_(False)
    model.shift.register_forward_hook(lambda *_: None)
    model.register_forward_pre_hook(lambda *_: None)
    model(x.clone()).sum().backward()
    own, model_kept = _hooks(model), unchanged(model=model)
    note = "forward is shift(relu(shift(x))); shift adds [-3, 1], and relu holds an in-place ReLU"
    outputs = of_type(answer(model, x.clone(), note=note), Mapping, "a dict")
    wanted = {"shift": [[-2.0, 3.0], [-3.0, 4.0]], "relu": [[0.0, 3.0]]}
    mistake = (
        "[forward-not-run] The model's own `forward` never ran. Only it knows the order of the "
        "children, and how often each is called."
    )
    require(len(modes) > 1, mistake, "a call of the model", "none")
    if any(isinstance(kept, list) and len(kept) == 3 for kept in outputs.values()):
        mistake = (
            "[one-list] One list has the outputs of both layers. Either the names share a list, "
            "or every hook reads the loop's last `name`, which the default argument `name=name` "
            "prevents."
        )
        raise Wrong(mistake, wanted, outputs)
    mistake = "[keys] The keys should be the names of the model's children, and no others."
    if "relu.0" in outputs:
        mistake += " [too-deep] `relu.0` is a child of a child. `named_modules()` gives those too."
    expect(sorted(outputs, key=str), sorted(wanted), mistake)
    for name, calls in wanted.items():
        got = of_type(outputs[name], list, "a list of tensors", f"The entry `{name}`")
        count = (
            f"[call-count] `{name}` needs one tensor for each of its calls: {len(calls)}, and not "
            f"{len(got)}."
        )
        if got and all(isinstance(item, torch.Tensor) and item.dim() == 0 for item in got):
            count += (
                " [output-unpacked] The list has the outputs' elements. `+=`, `extend` and `list` "
                "take a tensor apart, and `append` keeps it whole."
            )
        elif len(modes) > 2:
            count += " [ran-again] The model ran more than once."
        elif len(got) == 1:
            count += " [one-kept] Add each call's output to the list, and keep those before it."
        require(len(got) == len(calls), count, calls, got)
        for call, (tensor, values) in enumerate(zip(got, map(torch.tensor, calls), strict=True), 1):
            suspects = {
                f"[overwritten] The ReLU has overwritten the tensor that you kept for `{name}`. "
                "`detach` shares memory, and `clone` copies it.": values.relu(),
                f"[call-order] The calls of `{name}` are in the wrong order.": torch.tensor(
                    calls[-call]
                ),
                "[input-kept] You kept the layer's input, and not its output.": x,
            }
            mistake = f"[other-values] That is not the output of call {call} of `{name}`."
            expect(tensor, values, mistake, suspects)
    _require_hooks(model, own, "[hook-left] The outputs are right, but your hook is still on")
    model_kept()
    mistake = (
        "[ran-in-other-mode] The model ran in another mode than it had. A dropout or a batch norm "
        "would have given other outputs."
    )
    expect(modes[-1], modes[0], mistake)
    first = [tensor.tolist() for tensor in outputs["shift"]]
    again = answer(model, x + 10, note="a second call, on the same model")
    now = [tensor.tolist() for tensor in outputs["shift"]]
    mistake = (
        "[shared-result] The first call is right, but the second shares its result. Make a new "
        "dict in each."
    )
    require(now == first and len(again["shift"]) == 2, mistake, first, now)
    with contextlib.suppress(RuntimeError):
        got = answer(model, torch.ones(3), note="an input of the wrong size: forward raises")
        mistake = "[error-hidden] The error of `forward` was hidden. Let it reach the caller."
        raise Wrong(mistake, "a RuntimeError", got)
    _require_hooks(model, own, "[hook-left-on-error] When `forward` raises, your hook stays on")


def _modes(model: nn.Module) -> dict[str, bool]:
    return {name: module.training for name, module in model.named_modules(prefix="model")}


def _hooks(model: nn.Module) -> set[tuple[str, int]]:
    """Each hook, as its module's name and its handle's id. torch has no call that lists them."""
    return {
        (f"model.{name}".rstrip("."), number)
        for name, module in model.named_modules()
        for attribute, table in vars(module).items()
        if attribute.endswith("_hooks")
        for number in table
    }


def _require_hooks(model: nn.Module, own: set[tuple[str, int]], stays: str) -> None:
    now = _hooks(model)
    lost, left = (sorted({name for name, _ in hooks}) for hooks in (own - now, now - own))
    mistake = (
        f"[hook-removed] A hook that was on `{'` and `'.join(lost)}` before your call is gone. "
        "Remove only your own hooks, each by its handle."
    )
    require(not lost, mistake, "the hooks that the model had", f"fewer on {', '.join(lost)}")
    mistake = f"{stays} `{'` and `'.join(left)}`. Does every handle get its `remove()`?"
    require(not left, mistake, "only the hooks that the model had", f"more on {', '.join(left)}")
