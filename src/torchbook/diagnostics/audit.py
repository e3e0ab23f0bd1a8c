"""Will training move what `forward` uses? Taught in lesson 4."""

import contextlib
import copy
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Transform
from torch.nn.parameter import is_lazy
from torch.optim import Optimizer

from .gradients import Trial, check_gradients, check_values
from .graph import Graph, leaves_below
from .holdings import preserved, tensors_in, walk
from .report import Finding, Report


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
    if isinstance(model, nn.parallel.DistributedDataParallel):
        model = model.module  # the wrapper's forward would wait for the other ranks
    if any(tensor.is_meta for tensor in [*model.parameters(), *model.buffers()]):
        raise ValueError("audit: the model is on the meta device and has no values. Load it first.")
    groups = _groups(optimizer)
    held = None if groups is None else [tensor for group in groups for tensor in group["params"]]
    with torch.inference_mode(False), torch.enable_grad(), _eager(), preserved(model, inputs):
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
        stale = _stale(dict(trial.model.named_parameters()), {}, held)
        return [*broken, *stale]
    first = trial.start()
    earlier = dict(trial.model.named_parameters())
    second = trial.run()
    parameters = dict(trial.model.named_parameters())
    cached, behind_cache = _cached(trial, first, second)
    live = {name: p for name, p in parameters.items() if p.requires_grad and p not in behind_cache}
    return [
        *_stale(parameters, earlier, held),
        *_unregistered(trial, first, second, held or []),
        *cached,
        *check_gradients(trial, second, live),
    ]


def _stale(
    parameters: dict[str, nn.Parameter], earlier: dict[str, nn.Parameter], held: list[Tensor] | None
) -> Iterator[Finding]:
    holds = set(held or [])
    orphans = holds - set(parameters.values())
    shapes = {tensor.shape for tensor in orphans if not is_lazy(tensor)}
    for name, parameter in parameters.items():
        if not parameter.requires_grad:
            continue
        if earlier.get(name, parameter) is not parameter:
            message = "each forward replaces it with a new Parameter, which no optimizer holds."
            fix = "write into the old one: `with torch.no_grad(): parameter.copy_(value)`."
        elif held is None or parameter in holds:
            continue
        elif not is_lazy(parameter) and parameter.shape in shapes:
            message = (
                "the optimizer does not hold it, but holds a tensor of that shape which is not in "
                "the model. It was probably replaced after the optimizer was made."
            )
            fix = (
                "set values in place, with `copy_` under `torch.no_grad()`, or make the optimizer "
                "after the last replacement or copy."
            )
        else:
            message = "the optimizer does not hold it, so `step()` will not move it."
            fix = (
                "make the optimizer once the model is complete, or use `add_param_group`. If "
                "another optimizer trains it, pass both in a list; if none should, freeze it."
            )
        yield Finding("stale_optimizer", name, message, fix)


def _unregistered(
    trial: Trial, first: Graph, second: Graph, held: list[Tensor]
) -> Iterator[Finding]:
    known = {*trial.model.parameters(), *tensors_in(trial.inputs).values()}
    known.update(leaf for t in list(known) if t.grad_fn for leaf in leaves_below(t.grad_fn))
    attributes = tensors_in(trial.model)
    paths = {tensor: path for path, tensor in attributes.items()}
    derived = {t.grad_fn: path for path, t in attributes.items() if t.grad_fn in first.users}
    optimized = set(held)
    for key, node in second.leaves.items():
        leaf = node.variable
        if leaf in known:
            continue
        subject = paths.get(leaf, f"a tensor of shape {list(leaf.shape)}")
        lost = "`parameters()` leaves it out" + ", so it is not trained" * (leaf not in optimized)
        if key not in first.leaves and (leaf not in paths or not isinstance(leaf, nn.Parameter)):
            if not isinstance(leaf, nn.Parameter):
                continue  # forward wants a gradient of its own, as a physics-informed network does
            message = "forward makes this Parameter anew in every call, so it cannot be trained."
            fix = "build layers and parameters in `__init__`."
        elif leaf in paths:
            message = f"forward uses it and it requires grad, but {lost}."
            fix = (
                "keep it in an `nn.ModuleList`, `ModuleDict`, `ParameterList` or `ParameterDict`, "
                "or assign it straight to the module."
                if isinstance(leaf, nn.Parameter)
                else "wrap it in `nn.Parameter`, or detach it if it is a constant."
            )
        elif holder := next((p for n, p in derived.items() if _feeds(leaf, n, second)), None):
            subject = holder
            message = f"it is the result of an operation on a trainable tensor, so {lost}."
            fix = "do the arithmetic or the `.to()` first, and wrap the result in `nn.Parameter`."
        elif leaf in optimized:
            continue  # it belongs to someone else, and is trained
        else:
            message = f"forward reaches it through a global or a closure, and {lost}."
            fix = "assign it, or the module that owns it, to the model."
        yield Finding("unregistered", subject, message, fix)


def _feeds(leaf: Tensor, node: Any, graph: Graph) -> bool:
    return node in graph.users and leaf in set(leaves_below(node))


def _cached(trial: Trial, first: Graph, second: Graph) -> tuple[list[Finding], set[Tensor]]:
    """Work that two passes have in common was done only once. Also returns the parameters in it."""
    names: dict[Any, str] = {p: name for name, p in trial.model.named_parameters()}
    findings = []
    behind: set[Any] = set()
    trainable = {parameter for parameter in names if parameter.requires_grad}
    for path, value in walk(trial.model):
        if isinstance(value, Transform) and value._cache_size:
            for key in value._cached_x_y:
                if key in trainable and trial.reuses(value):
                    behind.add(key)
                    message = (
                        f"`{path}` caches its result by the identity of its input. The optimizer "
                        "changes this tensor in place, so the result never changes."
                    )
                    fix = "make the transform with `cache_size=0`, or call the function itself."
                    findings.append(Finding("cached_value", names[key], message, fix))

    given = {tensor.grad_fn for tensor in tensors_in(trial.inputs).values()}
    old = {n for n in second.users if n in first.users and not hasattr(n, "variable")}
    reported = set(behind)
    for node, users in second.users.items():
        if node not in old or node in given or (node not in second.ends and set(users) <= old):
            continue
        path, is_view = trial.holders.get(node, ("", False))
        parameters = [leaf for leaf in leaves_below(node) if leaf in names]
        if is_view or set(parameters) <= reported:
            continue  # a view of a parameter follows it
        behind.update(parameters)
        origin = _listed([names[parameter] for parameter in parameters])
        message = (
            f"forward reuses a result computed earlier from {origin}. It will not follow the "
            "optimizer's steps, and a second backward through it may fail."
        )
        fix = "compute it inside `forward`. If it is state carried between batches, detach it."
        findings.append(Finding("cached_value", path or names[parameters[0]], message, fix))
    return findings, behind


def _frozen(model: nn.Module) -> list[str]:
    names = [name for name, parameter in model.named_parameters() if not parameter.requires_grad]
    return [f"frozen, with requires_grad=False: {_listed(names)}."] if names else []


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(f"`{name}`" for name in names[:4]) + more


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


def _eager() -> Any:
    """A compiled model is one opaque node in the graph, so run its Python instead."""
    if "torch._dynamo" in sys.modules:
        return torch.compiler.set_stance("force_eager")
    return contextlib.nullcontext()
