"""`audit`: will training move what `forward` uses? Taught in lesson 4."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch.optim import Optimizer

from ...memory.torch_private import run_eagerly
from ...support.wording import by_submodule, grouped, quoted
from ..report import Finding, Report
from .gradients import check_gradients, check_values, saturation
from .restoring import preserved
from .stepping import check_steps
from .trial import Trial
from .wiring import check_caches, check_kept_graphs, check_optimizer, check_registered


def audit(
    model: nn.Module,
    *inputs: Any,
    optimizer: Optimizer | Iterable[Optimizer] | None = None,
    loss: Callable[[Any], Tensor] | None = None,
    **keywords: Any,
) -> Report:
    """Return a report of the parameters that training would not move properly, and why.

    >>> model, x = nn.Linear(3, 1), torch.ones(2, 3)
    >>> optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    >>> model.bias = nn.Parameter(torch.ones(1))
    >>> report = audit(model, x, optimizer=optimizer, loss=lambda output: output.square().mean())
    >>> [(finding.code, finding.subject) for finding in report.findings]
    [('stale_optimizer', 'bias')]

    It runs `loss(model(*inputs, **keywords))` and its backward pass a few times in training mode,
    then puts back values, gradients, mode and random state. It never steps the optimizer. Without
    `loss`, every output counts. If several optimizers share the model, pass a list of them. The
    report has `.ok`, `.findings` and `.notes`. Taught in lesson 4.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"audit: expected an nn.Module, found {type(model).__name__}")
    if optimizer is None and any(isinstance(v, Optimizer) for v in (*inputs, *keywords.values())):
        raise TypeError(
            "audit: expected the model's inputs, found an optimizer among them. Pass it by name: "
            "audit(model, x, optimizer=optimizer)."
        )
    if loss is not None and not callable(loss):
        raise TypeError(
            f"audit: expected a function of the model's output as loss, found {type(loss).__name__}"
            ". Pass, for example, loss=lambda output: F.mse_loss(output, y)."
        )
    if isinstance(model, nn.parallel.DistributedDataParallel):
        model = model.module  # the wrapper's forward would wait for the other ranks
    if any(tensor.is_meta for tensor in [*model.parameters(), *model.buffers()]):
        raise ValueError("audit: the model is on the meta device and has no values. Load it first.")
    optimizers = _optimizers(optimizer)
    groups = [group for one in optimizers for group in one.param_groups]
    held = None if optimizer is None else [p for group in groups for p in group["params"]]
    parameters = dict(model.named_parameters())
    with torch.inference_mode(False), torch.enable_grad(), run_eagerly():
        with preserved(model, (inputs, keywords), loss):
            if any(is_lazy(tensor) for tensor in [*model.parameters(), *model.buffers()]):
                model, held = _copy_lazy(model, held)
            notes = _frozen(model)
            trial = Trial(model, inputs, keywords, loss)
            findings = _examine(trial, held)
        findings += check_steps(optimizers, parameters, trial)
    if any(group.get("lr") == 0 for group in groups):
        notes.append("a parameter group has a learning rate of 0 at present.")
    healthy = "every trainable parameter gets a gradient"
    if held is not None:
        healthy += ", and the optimizer holds them all"
    if outside := _outside(trial, held):
        findings = [f for f in findings if f.subject not in outside or f.code == "non_finite"]
        healthy = "every trainable parameter that the optimizer holds gets a gradient"
        notes.append(
            f"outside this step: {grouped(outside, parameters)}, with no gradient and in no "
            "optimizer. That is right for a target network. Anything else there will not learn."
        )
    return Report(healthy, findings, (*notes, *trial.notes), keys=tuple(parameters))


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
    findings = [*check_optimizer(parameters, earlier, held)]
    findings += [*check_registered(trial, first, second, held or []), *cached]
    named = {finding.subject for finding in cached}
    findings += [finding for finding in check_kept_graphs(trial) if finding.subject not in named]
    saturated = saturation(second, live)  # before check_gradients moves the parameters
    findings += check_gradients(trial, second, live)
    faulty = {finding.subject for finding in findings if finding.code == "no_gradient"}
    trial.notes += [note for name, note in saturated.items() if name not in faulty]
    return findings


def _outside(trial: Trial, held: list[Tensor] | None) -> list[str]:
    """The parameters of each submodule that neither the gradient nor the optimizer reaches."""
    holds = set(held or [])
    trainable = {name: p for name, p in trial.model.named_parameters() if p.requires_grad}
    if not holds & set(trainable.values()):
        return []
    apart = [name for name, p in trainable.items() if name in trial.unreached and p not in holds]
    groups = by_submodule(apart, trainable)
    return [name for prefix, names in groups.items() if prefix.endswith(".") for name in names]


def _frozen(model: nn.Module) -> list[str]:
    names = [name for name, parameter in model.named_parameters() if not parameter.requires_grad]
    return [f"frozen, with requires_grad=False: {quoted(names)}."] if names else []


def _optimizers(optimizer: Any) -> list[Optimizer]:
    if optimizer is None:
        return []
    several = isinstance(optimizer, Iterable) and not hasattr(optimizer, "param_groups")
    optimizers = list(optimizer) if several else [optimizer]
    for one in optimizers:
        if not hasattr(one, "param_groups"):
            raise TypeError(
                f"audit: expected an optimizer or a list of them, found {type(one).__name__}"
            )
    return optimizers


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
