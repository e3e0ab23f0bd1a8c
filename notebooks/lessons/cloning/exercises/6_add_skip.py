# %% hints
# - A deep copy runs the very same hook. Which of the names in the hook means the original, whoever
#   calls it?
# - A hook's first argument is the module that is running.
# %% explanation
# A hook that uses its first argument holds no module, so it does not matter that every copy shares
# it. `self.f = lambda x: self.layer(x)` in a constructor has the same bug: make it a method, and
# each copy passes its own `self`.

# %% given
import torch


# %% starter
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + layer.gain * inputs[0])


# %% solution
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + module.gain * inputs[0])


# %% check
import copy
from typing import Any

from torchbook.lab.kit import Trial, expect, memory, numbers, require, unchanged


def check(answer: Trial) -> None:
    layer: Any = torch.nn.Linear(2, 2)
    x = numbers(2, 2)
    plain = layer(x).detach() + 10
    calls: list[int] = []

    def add_ten(module: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
        calls.append(1)
        return output + 10

    layer.register_forward_hook(add_ten)
    layer.eval().weight.requires_grad_(False)
    kept = unchanged(layer=layer)
    answer(
        layer, note="layer is a Linear in eval mode, with a frozen weight and a hook that adds 10"
    )
    kept()
    gain: Any = getattr(layer, "gain", None)
    mistake = "[no-gain] The layer has no parameter named `gain`."
    require(isinstance(gain, torch.nn.Parameter), mistake, "a Parameter", gain)
    require((gain == 1).all(), "[gain-start] `gain` no longer starts at 1.", 1.0, gain)

    mistake = (
        "[inputs-tuple] A tensor was used as an index or a count, as when it multiplies the "
        "tuple `inputs`."
    )
    arguments = "[hook-arguments] A forward hook gets three arguments: module, inputs and output."
    answer.explain({"can be converted to an index": mistake, "positional argument": arguments})
    answer.then("x = {}  # for which the layer used to return {}", x, plain)
    answer.then("layer(x)")
    suspects = {
        "[nothing-added] The layer returns its old output, with nothing added. Either the hook "
        "is not registered, or it has no `return`: a hook that returns `None` leaves the output "
        "as it is.": plain,
        "[adds-output] The layer adds its output, and not its input.": 2 * plain,
        "[output-lost] The layer returns only `gain` times its input, without its old output.": x,
        "[hook-result-lost] The earlier hook's result is lost. Add to `output`, which has it, and "
        "do not compute the layer again.": plain - 10 + x,
    }
    mistake = "With a gain of 1, this is not the old output plus the input."
    output = layer(x.clone())
    require(calls, "[hook-removed] The hook that the layer had before is gone.", "a call", "none")
    expect(output, plain + x, mistake, suspects, within=1e-4)

    answer.then("twin = copy.deepcopy(layer)  # then layer.gain becomes 2, and twin.gain 5")
    twin = copy.deepcopy(layer)
    for name, module, value in [("layer", layer, 2), ("twin", twin, 5)]:
        torch.nn.init.constant_(module.gain, value)
        answer.then(f"{name}(x)")
        suspects = {
            "[gain-on-output] `gain` multiplies the output, not the input.": value * plain + x,
            "[stale-gain] The output does not follow the current value of `gain`.": plain + x,
            "[original-gain] The deep copy still uses the original's `gain`.": plain + 2 * x,
            "[gain-on-both] `gain` multiplies the old output too.": value * (plain + x),
        }
        mistake = (
            f"With a gain of {value}, this is not the old output plus {value} times the input."
        )
        expect(module(x.clone()), plain + value * x, mistake, suspects, within=1e-4)

    answer.then("twin(x)  # after adding 1 to twin.bias")
    twin.bias.detach().add_(1)
    mistake = "[runs-original] The copy has its own `gain`, but still runs the original's weights."
    expect(twin(x.clone()), plain + 1 + 5 * x, mistake, within=1e-4)

    answer.then("twin(x).sum().backward()  # x requires grad, as an earlier layer's output does")
    given = x.clone().requires_grad_()
    if (total := twin(given.clone()).sum()).requires_grad:
        total.backward()
    mistake = (
        "[gradient] No gradient reaches `gain`. `item()`, `.data` and `detach()` each cut that "
        "link."
    )
    require(twin.gain.grad is not None, mistake, x.sum(), None)
    mistake = "[output-detached] No gradient reaches the layer's `bias`. Do not detach `output`."
    require(twin.bias.grad is not None, mistake, "a gradient", None)
    mistake = (
        "[input-detached] The gradient reaches the input through the layer, but not through the "
        "skip. Do not detach `inputs[0]`."
    )
    through_layer = twin.weight.detach().sum(0).expand_as(x)
    expect(given.grad, through_layer + 5, mistake, within=1e-4, of="The input's gradient")

    answer(other := torch.nn.Linear(2, 2), note="a second layer")
    mistake = "Two layers got one `gain`. Make a new one in each call."
    memory(False, mistake, first=gain, second=other.gain)
