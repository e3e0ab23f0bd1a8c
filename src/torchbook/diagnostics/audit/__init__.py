"""`audit`: will training move what `forward` uses? Taught in lesson 4."""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch.optim import Optimizer

from ...memory.torch_private import run_eagerly
from ...wording import quoted
from ..report import Finding, Report
from .gradients import check_gradients, check_values
from .restoring import preserved
from .trial import Trial
from .wiring import check_caches, check_optimizer, check_registered


def audit(
    model: nn.Module, *inputs: Any, optimizer: Optimizer | Iterable[Optimizer] | None = None
) -> Report:
    """Find out why a parameter does not learn.

    >>> model = nn.Linear(3, 1)
    >>> optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    >>> model.bias = nn.Parameter(torch.ones(1))
    >>> [(f.code, f.subject) for f in audit(model, torch.ones(2, 3), optimizer=optimizer).findings]
    [('stale_optimizer', 'bias')]

    Runs `model(*inputs)` and its backward pass a few times in training mode, then puts back values,
    gradients, mode and random state. If several optimizers share the model, pass a list of them.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"audit: expected an nn.Module, found {type(model).__name__}")
    if optimizer is None and any(isinstance(value, Optimizer) for value in inputs):
        raise TypeError(
            "audit: expected the model's inputs, found an optimizer among them. Pass it by name: "
            "audit(model, x, optimizer=optimizer)."
        )
    if isinstance(model, nn.parallel.DistributedDataParallel):
        model = model.module  # the wrapper's forward would wait for the other ranks
    if any(tensor.is_meta for tensor in [*model.parameters(), *model.buffers()]):
        raise ValueError("audit: the model is on the meta device and has no values. Load it first.")
    groups = _groups(optimizer)
    held = None if groups is None else [tensor for group in groups for tensor in group["params"]]
    with torch.inference_mode(False), torch.enable_grad(), run_eagerly(), preserved(model, inputs):
        if any(is_lazy(tensor) for tensor in [*model.parameters(), *model.buffers()]):
            model, held = _copy_lazy(model, held)
        notes = _frozen(model)
        trial = Trial(model, inputs)
        findings = _examine(trial, held)
    if any(group.get("lr") == 0 for group in groups or []):
        notes.append("a parameter group has a learning rate of 0 at present.")
    healthy = "every trainable parameter gets a gradient"
    if held is not None:
        healthy += ", and the optimizer holds them all"
    return Report(healthy, findings, (*notes, *trial.notes))


def _examine(trial: Trial, held: list[Tensor] | None) -> list[Finding]:
    if broken := check_values(trial.model):  # forward may well raise on these, so ask first
        stale = check_optimizer(dict(trial.model.named_parameters()), {}, held)
        return [*broken, *stale]
    first = trial.start()
    earlier = dict(trial.model.named_parameters())
    second = trial.run()
    parameters = dict(trial.model.named_parameters())
    cached, behind_cache = check_caches(trial, first, second)
    live = {name: p for name, p in parameters.items() if p.requires_grad and p not in behind_cache}
    return [
        *check_optimizer(parameters, earlier, held),
        *check_registered(trial, first, second, held or []),
        *cached,
        *check_gradients(trial, second, live),
    ]


def _frozen(model: nn.Module) -> list[str]:
    names = [name for name, parameter in model.named_parameters() if not parameter.requires_grad]
    return [f"frozen, with requires_grad=False: {quoted(names)}."] if names else []


def _groups(optimizer: Any) -> list[dict[str, Any]] | None:
    if optimizer is None:
        return None
    several = isinstance(optimizer, Iterable) and not hasattr(optimizer, "param_groups")
    optimizers = list(optimizer) if several else [optimizer]
    for one in optimizers:
        if not hasattr(one, "param_groups"):
            raise TypeError(
                f"audit: expected an optimizer or a list of them, found {type(one).__name__}"
            )
    return [group for one in optimizers for group in one.param_groups]


def _copy_lazy(model: nn.Module, held: list[Tensor] | None) -> tuple[nn.Module, Any]:
    """A lazy module's first forward cannot be undone, so a copy takes it."""
    memo: dict[int, Any] = {
        id(buffer): nn.UninitializedBuffer(False, buffer.device, buffer.dtype)  # type: ignore
        for buffer in model.buffers()
        if is_lazy(buffer)
    }
    try:
        model = copy.deepcopy(model, memo)
    except (RuntimeError, TypeError) as error:
        raise ValueError(
            "audit: the model has lazy parameters and cannot be copied. Call it once, then audit."
        ) from error
    return model, held and [memo.get(id(tensor), tensor) for tensor in held]
