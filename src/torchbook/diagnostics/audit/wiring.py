"""Whether the optimizer, `parameters()` and `forward` all hold the same tensors."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from ...memory import torch_private
from ...support.wording import quoted
from ..report import Finding
from .graph import Graph, below, leaves_below
from .trial import Trial


def check_optimizer(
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


def check_registered(
    trial: Trial, first: Graph, second: Graph, held: list[Tensor]
) -> Iterator[Finding]:
    known = {*trial.model.parameters(), *trial.given.values()}
    known.update(leaf for t in list(known) if t.grad_fn for leaf in leaves_below(t.grad_fn))
    # A path with <angle brackets> leads through a closure's variable, and is no attribute.
    attributes = {h.path: h.value for h in trial.held() if h.is_a(Tensor) and "<" not in h.path}
    paths = {tensor: path for path, tensor in attributes.items()}
    derived = {t.grad_fn: path for path, t in attributes.items() if t.grad_fn in first.users}
    optimized = set(held)
    for key, node in second.leaves.items():
        leaf = node.variable
        if leaf in known or node not in second.forward:
            continue
        subject = paths.get(leaf, f"a tensor of shape {list(leaf.shape)}")
        lost = "`parameters()` leaves it out"
        if leaf not in optimized:
            lost += ", so it is not trained"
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
            fix = (
                "assign it, or the module that owns it, to the model. If it is another network's, "
                "such as a critic, call that in `loss` instead, and do not detach its result."
            )
        yield Finding("unregistered", subject, message, fix)


def _feeds(leaf: Tensor, node: Any, graph: Graph) -> bool:
    return node in graph.users and leaf in set(leaves_below(node))


def check_caches(trial: Trial, first: Graph, second: Graph) -> tuple[list[Finding], set[Tensor]]:
    """Work that two passes have in common was done only once. Also returns the parameters in it."""
    names: dict[Any, str] = {p: name for name, p in trial.model.named_parameters()}
    findings = []
    behind: set[Any] = set()
    trainable = {parameter for parameter in names if parameter.requires_grad}
    for path, value, *_ in trial.held():
        if cache := torch_private.transform_cache(value):
            for key in cache:
                if key in trainable and trial.reuses(value):
                    behind.add(key)
                    message = (
                        f"`{path}` caches its result by the identity of its input. The optimizer "
                        "changes this tensor in place, so the result never changes."
                    )
                    fix = "make the transform with `cache_size=0`, or call the function itself."
                    findings.append(Finding("cached_value", names[key], message, fix))

    given = {tensor.grad_fn for tensor in trial.given.values()}
    old = {
        n
        for n in second.users
        if n in first.users and n in second.forward and not hasattr(n, "variable")
    }
    reported = set(behind)
    for node, users in second.users.items():
        if node not in old or node in given or (node not in second.ends and set(users) <= old):
            continue
        path, is_view = trial.holders.get(node, ("", False))
        parameters = [leaf for leaf in leaves_below(node) if leaf in names]
        if is_view or set(parameters) <= reported:
            continue  # a view of a parameter follows it
        behind.update(parameters)
        origin = quoted([names[parameter] for parameter in parameters])
        message = (
            f"forward reuses a result computed earlier from {origin}. It will not follow the "
            "optimizer's steps, and a second backward through it may fail."
        )
        fix = "compute it inside `forward`. If it is state carried between batches, detach it."
        findings.append(Finding("cached_value", path or names[parameters[0]], message, fix))
    return findings, behind


def check_kept_graphs(trial: Trial) -> Iterator[Finding]:
    """After the second pass: the tensors that also keep alive the graph of the first."""
    now = [held for held in trial.held() if held.is_a(Tensor) and held.value.grad_fn]
    before = {path: node for node, (path, _) in trial.holders.items()}
    new = [held for held in now if held.value.grad_fn not in trial.holders]
    alive = set(below(held.value.grad_fn for held in new))
    for held in new:
        if (old := before.get(held.path)) in alive and old in below([held.value.grad_fn]):
            message = "it is computed from its old value, and so keeps the graph of every step."
        elif not old and len(now) - len(new) == len(before) > 0 and next(held.owners()).is_a(list):
            message = "each forward adds a tensor to this list, and each keeps its step's graph."
        else:
            continue
        fix = "store a detached value, or update it under `torch.no_grad()`."
        yield Finding("graph_kept", held.path, message, fix)
