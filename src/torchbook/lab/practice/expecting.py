"""What a check asks of a result. Each raises `Wrong`, with what it expected and what it got."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ...memory import relation
from ..display.show import show
from .trial import Wrong, describe

NO_GRAD = {
    "leaf Variable": "[leaf-write] Autograd refused a write into a parameter. Put that line "
    "inside `with torch.no_grad():`."
}


def numbers(*shape: int) -> Tensor:
    """A float32 tensor that is easy to read: 1, 2, 3 and so on, in a random order."""
    return (torch.randperm(math.prod(shape)) + 1.0).view(shape).clone()


def require(condition: Any, mistake: str, expected: Any, got: Any) -> None:
    if not condition:
        raise Wrong(mistake, expected, got)


def of_type(got: Any, kind: Any, expected: str, of: str = "The result") -> Any:
    """Return `got`, if it is an instance of `kind`. `expected` says that in words."""
    mistake = f"[no-return] {of} is `None`. Is a `return` missing, or does its call give `None`?"
    require(got is not None, mistake, expected, got)
    mistake = f"[type] {of} is of type `{type(got).__name__}`."
    require(isinstance(got, kind), mistake, expected, describe(got))
    return got


def tensor_of(got: Any, shape: tuple[int, ...], of: str = "The result") -> Tensor:
    """Return `got`, if it is a tensor of this shape."""
    expected = f"a tensor of shape {tuple(shape)}"
    of_type(got, Tensor, expected, of)
    mistake = f"[shape] {of} has the shape {tuple(got.shape)}, and not {tuple(shape)}."
    require(got.shape == shape, mistake, expected, got)
    return got


def same(a: Any, b: Any, within: float = 0) -> bool:
    if isinstance(a, float) and within:
        return abs(a - b) <= within
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        return bool(a == b)
    if a.shape != b.shape or not within:
        return a.equal(b)
    return bool(((a.double() - b.double()).abs() <= within).all())


def expect(
    got: Any,
    expected: Any,
    mistake: str,
    suspects: Mapping[str, Any] | None = None,
    within: float = 0,
    of: str = "The result",
) -> None:
    """Require that `got` equals `expected`. With no tolerance, a tensor's dtype must match too.

    `suspects` gives the result of each known mistake. Those that equal `got` replace `mistake`.
    """
    if isinstance(expected, Tensor):
        tensor_of(got, expected.shape, of)
        dtypes = f"[dtype] {of} has the dtype {got.dtype}, and not {expected.dtype}."
        require(within or got.dtype == expected.dtype, dtypes, expected, got)
    if not same(got, expected, within):
        found = [said for said, value in (suspects or {}).items() if same(got, value, within)]
        mistake = " Another mistake gives the same result: ".join(found) or mistake
        raise Wrong(mistake, expected, got, within=within)


def memory(shared: bool, mistake: str, /, **two: Any) -> None:
    """Require that the two tensors share memory, or that they do not. A failure draws them."""
    if (relation(*two.values()) in ("same", "overlap")) != shared:
        said = ["no memory in common", "memory in common"]
        mistake = f"[{'other' if shared else 'shared'}-memory] {mistake}"
        raise Wrong(mistake, f"{' and '.join(two)}: {said[shared]}", said[not shared], show(**two))


def unchanged(**modules: nn.Module) -> Callable[[], None]:
    """Note each mode, `requires_grad` and gradient. The result requires them as they were."""

    def read() -> dict[str, Any]:
        found: dict[str, Any] = {}
        for root, module in modules.items():
            for name, layer in module.named_modules(prefix=root):
                found[f"[mode-changed] `{name}.training`"] = layer.training
            for name, parameter in module.named_parameters(root):
                found[f"[requires-grad] `{name}.requires_grad`"] = parameter.requires_grad
                found[f"[grad-changed] `{name}.grad`"] = describe(parameter.grad, 8)
        return found

    def require_as_before() -> None:
        for what, now in read().items():
            expect(now, before.get(what, now), f"{what} has changed. Leave it as it was.")

    before = read()
    return require_as_before


def gradient(value: Tensor, raw: Tensor, mistake: str) -> None:
    """Require that every element of `raw` is finite, and gets a finite gradient that is not 0."""
    found = None
    if value.requires_grad and raw.requires_grad:
        (found,) = torch.autograd.grad(value.sum(), raw, allow_unused=True)
    sound = found is not None and (raw.isfinite() & found.isfinite() & (found != 0)).all()
    expected = "finite raw values, and a finite gradient that is nowhere 0"
    require(sound, f"[gradient] {mistake}", expected, {"gradient": found, "raw": raw})
