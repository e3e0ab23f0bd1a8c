"""Find the state dict in a training checkpoint."""

from typing import Any

import torch

from .common import MAX_NESTING, Unusable, listing, too_deep
from .unpickle import Call

_TENSOR_MAKERS = ("torch._utils._rebuild_", "torch._tensor._rebuild_", "torch.nested.")
_WHOLE_MODEL = (
    "is a whole pickled model ({}), as torch.save(model) writes, and rebuilding it would run its "
    "code. If you trust it, open it in Python with torch.load(path, weights_only=False), and save "
    "the model's state_dict()."
)


def choose_state(checkpoint: Any, key: str) -> dict[str, Any]:
    """The tensors of the entry at `key`, or of the only state dict inside that entry."""
    entry = _descend(checkpoint, key)
    if not _is_flat(entry):
        search = _Search()
        search.visit(entry, key, depth=1)
        if len(search.states) > 1:
            raise Unusable(
                f"it holds several state dicts: {listing(list(search.states), most=50)}. "
                "Pass one of them as key."
            )
        if not search.states:
            raise _nothing_in(entry, key, search.models)
        (entry,) = search.states.values()
    return {name: value for name, value in _children(entry).items() if _is_tensor(value)}


class _Search:
    """A pickle can hold one container in many places, or inside itself, so each is entered once."""

    def __init__(self) -> None:
        self.states: dict[str, Any] = {}
        self.models: dict[str, Call] = {}
        self.is_state: dict[int, bool] = {}

    def visit(self, entry: Any, path: str, depth: int) -> None:
        if id(entry) not in self.is_state:
            self.is_state[id(entry)] = _is_state(entry)
            if _is_model(entry):
                self.models[path] = entry
            elif not _is_optimizer(entry) and (children := _children(entry)):
                if depth > MAX_NESTING:
                    raise too_deep("the checkpoint")
                for name, child in children.items():
                    if not self.is_state[id(entry)] and not _is_scalar(child):
                        self.visit(child, f"{path}.{name}" if path else name, depth + 1)
        if self.is_state[id(entry)]:
            self.states[path] = entry


def _descend(entry: Any, key: str) -> Any:
    """Follow a dotted path. A name may itself hold dots, and the longest one that fits wins."""
    rest, where = key, "it"
    while rest:
        children = _children(entry)
        fitting = [name for name in children if f"{rest}.".startswith(f"{name}.")]
        if not fitting:
            if _is_model(entry):
                raise Unusable(f"{where} {_WHOLE_MODEL.format(entry.function)}")
            if rest == key and _is_flat(entry):
                raise Unusable(f"there is no entry {key!r}: it is one state dict. Leave key out.")
            found = listing(list(children)) or "no entries"
            raise Unusable(f"there is no entry {key!r}: {where} has {found}.")
        name = max(fitting, key=len)
        entry, rest = children[name], rest[len(name) + 1 :]
        where = repr(key.removesuffix(f".{rest}"))
    return entry


def _nothing_in(entry: Any, key: str, models: dict[str, Call]) -> Unusable:
    subject = f"the entry {key!r}" if key else "it"
    if models:
        path, model = next(iter(models.items()))
        subject = f"the entry {path!r}" if path else "it"
        return Unusable(f"{subject} {_WHOLE_MODEL.format(model.function)}")
    if _is_optimizer(entry):
        return Unusable(
            f"{subject} is an optimizer's state, not a state dict. Read it with torch.load."
        )
    children = _children(entry)
    if _is_tensor(entry):
        found = "a single tensor"
    elif children:
        found = ", ".join(f"{n!r} ({_kind(v)})" for n, v in list(children.items())[:10])
    else:
        found = f"a value of type {_kind(entry)}"
    return Unusable(
        f"{subject} holds no state dict: expected a dict of names to tensors, found {found}. "
        "Save model.state_dict(), or read this file with torch.load."
    )


def _kind(value: Any) -> str:
    if _is_tensor(value):
        return "tensor"
    return value.function if isinstance(value, Call) else type(value).__name__


def _mapping(entry: Any) -> dict[Any, Any] | None:
    if isinstance(entry, Call):
        return entry.items or None  # a subclass of dict
    return entry if isinstance(entry, dict) else None


def _children(entry: Any) -> dict[str, Any]:
    pairs = enumerate(entry) if isinstance(entry, list | tuple) else (_mapping(entry) or {}).items()
    return {str(name): value for name, value in pairs if isinstance(name, str | int)}


def _is_tensor(value: Any) -> bool:
    if isinstance(value, Call):
        return value.function.startswith(_TENSOR_MAKERS)
    return isinstance(value, torch.Tensor)


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str)


def _others(entry: Any) -> list[Any] | None:
    """What a dict of named tensors holds besides them. None if `entry` is no such dict."""
    mapping = _mapping(entry) or {}
    if not all(type(name) is str for name in mapping) or not any(map(_is_tensor, mapping.values())):
        return None
    return [v for n, v in mapping.items() if not _is_tensor(v) and not n.endswith("_extra_state")]


def _is_state(entry: Any) -> bool:
    return _others(entry) == []


def _is_flat(entry: Any) -> bool:
    """The entry that was asked for may also be empty, or have scalars beside its tensors."""
    others = _others(entry)
    return _mapping(entry) == {} or (others is not None and all(map(_is_scalar, others)))


def _is_optimizer(entry: Any) -> bool:
    return {"state", "param_groups"} <= (_mapping(entry) or {}).keys()


def _is_model(entry: Any) -> bool:
    return isinstance(entry, Call) and isinstance(entry.state, dict) and "_modules" in entry.state
