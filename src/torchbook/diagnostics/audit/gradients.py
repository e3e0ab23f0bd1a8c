"""Which parameters get a finite gradient, and if not, why."""

import contextlib
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..report import Finding
from .data import tensors_in
from .graph import CLAMPS, SATURATING, Graph, below, is_nonzero, noise, operation, stored
from .trial import Trial

_CHANCES = 24  # passes in which a model that draws random numbers may show a gradient
_FLAT = 1e-4  # a smaller slope is saturated: that of tanh beyond 5.3, or of exp below -9.2
_NEARBY = 16  # operations searched for the parameters behind a saturated one

_CAUSES = {
    CLAMPS: (
        "the input of a clamp is outside its range",
        "use a smooth bound, such as softplus, tanh or `tb.NonNegativeParameter`.",
    ),
    ("relu", "threshold"): (
        "no input of a ReLU is positive",
        "reinitialise the layer before the ReLU, or use an activation that has a slope there.",
    ),
    SATURATING: (
        "{op} is saturated: its slope has rounded to zero",
        "start the input of {op} nearer to zero, or use a wider dtype.",
    ),
    ("softmax", "logsoftmax", "safesoftmax"): (
        "a softmax is saturated, or is taken over a single element",
        "check its `dim` and the size of its input, and audit with sequences longer than one.",
    ),
    ("round", "floor", "ceil", "trunc", "sign"): (
        "{op} is a step function, with no slope anywhere",
        "use a smooth function, or pass the gradient through: `x + (x.{op}() - x).detach()`.",
    ),
    ("mul", "mm", "addmm", "bmm", "mv", "dot", "convolution"): (
        "it is multiplied by zeros that training does not move",
        "do not start both factors at zero. If the zeros come from the inputs, use a real batch.",
    ),
}
_UNKNOWN = (
    "it stops at {op}",
    "audit with a real batch, and sequences longer than one. Then look for a mask or a zero.",
)


def check_values(model: nn.Module) -> list[Finding]:
    """NaN in the state. An infinity counts only where it is trained: masks are full of them."""
    findings = []
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        if nn.parameter.is_lazy(tensor) or tensor.element_size() == 1:
            continue
        values = stored(tensor)
        bad = ~values.isfinite() if tensor.requires_grad else values.isnan()
        if bad.any():
            message = f"it holds {values[bad][0].item()} in {_portion(bad)}."
            fix = (
                "if it started so, start inside the range: log(0) and atanh(1) are infinite. If "
                "training made it so, go back to a checkpoint and lower the learning rate."
            )
            findings.append(Finding("non_finite", name, message, fix))
    return findings


def check_gradients(trial: Trial, graph: Graph, live: dict[str, nn.Parameter]) -> list[Finding]:
    if not graph.outputs and live:
        raise TypeError(
            "audit: expected the model to return a tensor, or a container or object that holds "
            "tensors, and found none. Wrap it in a module that returns its loss."
        )
    if any(_is_broken(output) for output in graph.outputs.values()):
        return [_broken_output(trial, graph)]
    gradients = dict(zip(live, graph.gradients(list(live.values())), strict=True))
    trial.gradients = {name: g for name, g in gradients.items() if g is not None}
    trial.unreached = set(live) - set(trial.gradients)
    bad = [n for n, g in gradients.items() if g is not None and not stored(g).isfinite().all()]
    if bad:
        node = graph.first_non_finite([live[name] for name in bad])
        origin = f", starting in the backward pass of {operation(node)}" if node else ""
        message = f"the output is finite, but this gradient is not{origin}."
        fix = (
            "keep sqrt, log, pow and division away from zero, even in the branch of a `where` "
            "that is not taken, and check the inputs for NaN."
        )
        return [Finding("non_finite", name, message, fix) for name in bad]

    findings = []
    for name, parameter in live.items():
        outside = graph.clamped(parameter)
        if outside is not None and outside.any() and not outside.all():
            cause, fix = _CAUSES[CLAMPS]
            message = f"its gradient is zero in {_portion(outside)}, because {cause}."
            findings.append(Finding("no_gradient", name, message, fix))
    idle, reached = _idle(trial, live, gradients)
    trial.unreached -= reached
    return [*findings, *_explain(trial, graph, idle, reached)]


def saturation(graph: Graph, live: dict[str, nn.Parameter]) -> dict[str, str]:
    """A note for each parameter that is saturated itself, or that feeds a saturated layer."""
    names = {parameter: name for name, parameter in live.items()}
    notes = {}
    for node, flat in graph.flat(list(live.values()), _FLAT).items():
        nearby = list(itertools.islice(below([node]), _NEARBY))
        leaves = [found.variable for found in nearby if hasattr(found, "variable")]
        # Some flat activations are ordinary. Flat elements of a parameter are not.
        alone = len(leaves) == 1 and len(nearby) < _NEARBY and leaves[0].numel() == flat.numel()
        if (alone or flat.all()) and (name := next(filter(None, map(names.get, leaves)), None)):
            notes[name] = (
                f"`{name}` is saturated: the {operation(node)} after it has a slope under "
                f"{_FLAT:g} in {_portion(flat)}, so it learns very slowly there."
            )
    return notes


def _idle(
    trial: Trial, live: dict[str, nn.Parameter], gradients: dict[str, Tensor | None]
) -> tuple[dict[str, nn.Parameter], set[str]]:
    """The parameters that never get a gradient, and the names of those that the graph reaches.

    One zero proves little. A layer behind a zero-initialised one wakes when that one has moved,
    dropout may have hidden a branch, and the inputs may be mere zeros. So move whatever does have
    a gradient, as training would, and look again until nothing more wakes.
    """
    idle, quiet = dict(live), 0
    reached: set[str] = set()
    for attempt in itertools.count():
        reached.update(name for name, gradient in gradients.items() if gradient is not None)
        woken = [name for name, g in gradients.items() if g is not None and is_nonzero(g)]
        moving = [idle.pop(name) for name in woken]
        quiet = 0 if woken or not attempt else quiet + 1
        if not idle or quiet >= (_CHANCES if trial.is_random else 1):
            break
        for parameter in moving:
            values = stored(parameter.data)
            step = 0.01 * noise(values, trial.generator).abs()
            values.copy_(torch.where(values == 0, step, 0.98 * values))
        try:
            graph = trial.run(fill_zeros=True)
        except Exception:  # the model objects to values that the audit made up
            break
        gradients = dict(zip(idle, graph.gradients(list(idle.values())), strict=True))
    return idle, reached


def _explain(
    trial: Trial, graph: Graph, idle: dict[str, nn.Parameter], reached: set[str]
) -> Iterator[Finding]:
    if not idle:
        return
    with contextlib.suppress(Exception):  # the parameters have moved, which the model may refuse
        graph = trial.run()
    blockers = graph.blockers([idle[name] for name in idle if name in reached])
    for name, parameter in idle.items():
        if name in reached:
            node = blockers.get(id(parameter))
            if node is None and id(parameter) in blockers:
                continue  # redundant: the output does not depend on it, so nothing is lost
            op = operation(node) if node else "an operation that the audit cannot see into"
            cause, fix = next((text for ops, text in _CAUSES.items() if op in ops), _UNKNOWN)
            message = f"its gradient is zero, because {cause.format(op=op)}."
            fix = fix.format(op=op)
        else:
            message = "forward does not use it on these inputs, or reads it without a gradient."
            fix = (
                "look for `detach()`, `.data`, `.item()`, `torch.tensor(...)`, `no_grad`, "
                "`argmax`, a dropped result or an earlier copy. If other inputs reach it, audit "
                "with those. If it is not meant to learn, freeze it."
            )
        yield Finding("no_gradient", name, message, fix)


def _is_broken(tensor: Tensor) -> bool:
    """NaN or +inf. Masked logits are -inf by design, so that counts only if it is all there is."""
    values = stored(tensor)
    if not values.is_floating_point() or not values.numel():
        return False
    return bool((values.isnan() | values.isposinf()).any() or values.isneginf().all())


def _broken_output(trial: Trial, graph: Graph) -> Finding:
    for path, tensor in trial.given.items():
        if _is_broken(tensor):
            message = "it holds NaN or an infinity, and so does the output."
            return Finding("non_finite", path, message, "clean or mask the data before the model.")
    culprits = []

    def hook(name: str, _module: nn.Module, _args: Any, result: Any) -> None:
        if any(_is_broken(tensor) for tensor in tensors_in(output=result).values()):
            culprits.append(name)

    with contextlib.ExitStack() as stack:
        for name, module in trial.model.named_modules():
            if name and not isinstance(module, torch.jit.ScriptModule):
                stack.enter_context(module.register_forward_hook(partial(hook, name)))
        trial.run()
    output = next(path for path, tensor in graph.outputs.items() if _is_broken(tensor))
    subject, message = output, "it holds NaN or an infinity."
    if culprits:
        subject = culprits[0]
        message = f"it is the first module to return NaN or an infinity, which reaches `{output}`."
    fix = "look there for log or sqrt of a negative number, division by zero, or overflow in exp."
    return Finding("non_finite", subject, message, fix)


def _portion(mask: Tensor) -> str:
    count, total = int(mask.sum()), mask.numel()
    return "its only element" if total == 1 else f"{count} of its {total} elements"
