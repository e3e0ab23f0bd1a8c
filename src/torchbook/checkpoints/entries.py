"""Choose the weights among the things that a training checkpoint holds."""

from dataclasses import dataclass, replace
from typing import Any

from .common import IN_PYTHON, MAX_NESTING, Unusable, listing, needless_key, too_deep
from .tree import Tree, mapping
from .unpickle import Call, is_tensor, unwrapped

_MAIN_NAMES = ("model", "state_dict", "model_state_dict")
_BESIDE_LIGHTNING_WEIGHTS = ("callbacks", "loops", "hyper_parameters")


@dataclass
class _Holder:
    """A module, or a container that has tensors among its own items."""

    entry: Any
    tensors: dict[str, Any]
    is_module: bool
    is_pure: bool  # a dict of named tensors, and nothing else
    is_nesting: bool  # it holds containers too
    path: tuple[str, ...] = ()
    in_object: bool = False

    @property
    def key(self) -> str:
        return ".".join(self.path) + ("." if self.is_nesting or not self.path else "")

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    def is_scalars(self) -> bool:
        return all(unwrapped(t).arguments[2:3] == ((),) for t in self.tensors.values())

    def is_like_weights(self) -> bool:
        if self.is_module or self.name in _MAIN_NAMES or metadata_of(self.entry):
            return True
        usual = any("." in n or n in ("weight", "bias") for n in [self.name, *self.tensors])
        return usual and not self.is_scalars()


def choose_state(tree: Tree, checkpoint: Any, key: str) -> tuple[dict[str, Any], Any]:
    """The tensors that `key` asks for, by name, and the entry that holds them."""
    entry, path = _descend(tree, checkpoint, key)
    if key and is_tensor(entry):
        return {path[-1] if path else "tensor": entry}, None
    if key.endswith(".") or mapping(entry) == {}:
        tensors = {name: v for name, v in tree.children(entry).items() if is_tensor(v)}
        if tensors or mapping(entry) == {}:
            return tensors, entry
    search = _Search(tree, len(path))
    search.visit(entry, path, in_object=False)
    found = _without_bookkeeping(search.found)
    if len(found) > 1:
        keys = listing([holder.key for holder in found], most=50)
        raise Unusable(f"it holds several state dicts: {keys}. Pass one of them as key.")
    if found and not found[0].is_like_weights() and (name := _weights_as_arrays(tree, entry)):
        raise Unusable(
            f"the weights in {name!r} are arrays or lists, not tensors. {IN_PYTHON} "
            f"Or pass {found[0].key!r} as key to get the tensors that it has."
        )
    if found and (found[0].is_module or _has_names(found[0].entry) or found[0].path == path != ()):
        return found[0].tensors, found[0].entry
    raise _nothing_in(tree, entry, key, found)


def metadata_of(entry: Any) -> dict[Any, Any] | None:
    """The `_metadata` of a state dict, which tells each layer the version that saved it."""
    return mapping((mapping(getattr(entry, "state", None)) or {}).get("_metadata"))


def _weights_as_arrays(tree: Tree, entry: Any) -> str:
    """The name of an entry that would be a state dict, if its values were tensors."""
    for name, child in tree.children(entry).items():
        for key, value in tree.children(child).items():
            is_weight = key.endswith(".weight") or (key == "weight" and name in _MAIN_NAMES)
            if is_weight and _may_hold(value) and not is_tensor(value):
                return name
    return ""


def _without_bookkeeping(found: list[_Holder]) -> list[_Holder]:
    """Set aside a loss, a random state and the like. A pure dict of tensors is never one."""
    if any(h.is_pure and h.name in _MAIN_NAMES and not h.in_object for h in found):
        found = [holder for holder in found if not holder.in_object]
    alike = [holder.is_like_weights() for holder in found]
    any_alike = any(alike)
    return [
        holder
        for holder, like_weights in zip(found, alike, strict=True)
        if holder.is_pure or like_weights or not (any_alike or holder.is_scalars())
    ] or found


class _Search:
    """A pickle can hold one container in many places, or inside itself, so each is entered once."""

    def __init__(self, tree: Tree, start: int) -> None:
        self.tree, self.start = tree, start
        self.found: list[_Holder] = []
        self.seen: dict[int, _Holder | None] = {}

    def visit(self, entry: Any, path: tuple[str, ...], in_object: bool) -> None:
        in_object |= isinstance(entry, Call) and mapping(entry) is None
        inner: dict[str, Any] = {}
        if id(entry) not in self.seen:
            if len(path) - self.start >= MAX_NESTING:
                if in_object:
                    return
                raise too_deep("the checkpoint")
            self.seen[id(entry)], inner = self.examine(entry)
        if holder := self.seen[id(entry)]:
            self.tree.budget.spend(len(holder.tensors) + len(path) // 4 + len(".".join(path)) // 64)
            self.found.append(replace(holder, path=path, in_object=in_object))
        for name, child in inner.items():
            self.visit(child, (*path, name), in_object)

    def examine(self, entry: Any) -> tuple[_Holder | None, dict[str, Any]]:
        """The entry as a holder, if it is one, and the containers in it that may hold more."""
        children = self.tree.children(entry)
        if _is_optimizer(children):
            return None, {}
        if self.tree.is_module(entry):
            state = self.tree.state_dict(entry)
            return _Holder(entry, state, True, False, False) if state else None, {}
        tensors = {name: value for name, value in children.items() if is_tensor(value)}
        others = [n for n in children if n not in tensors and not n.endswith("_extra_state")]
        skipped = _BESIDE_LIGHTNING_WEIGHTS if "state_dict" in children else ()
        inner = {n: children[n] for n in others if n not in skipped and _may_hold(children[n])}
        if not tensors:
            return None, inner
        return _Holder(entry, tensors, False, _has_names(entry) and not others, bool(inner)), inner


def _descend(tree: Tree, entry: Any, key: str) -> tuple[Any, tuple[str, ...]]:
    """Follow a dotted path. A name may itself hold dots, and the longest one that fits wins."""
    rest, path = key, list[str]()
    while rest not in ("", "."):
        children = tree.children(entry)
        fitting = [name for name in children if f"{rest}.".startswith(f"{name}.")]
        if not fitting:
            is_state = all(map(is_tensor, children.values())) and _has_names(entry)
            if not path and (is_state or tree.is_module(entry)):
                raise needless_key(key)
            where = repr(".".join(path)) if path else "it"
            found = listing(list(children)) or "no entries"
            raise Unusable(f"there is no entry {key!r}: {where} has {found}.")
        path.append(max(fitting, key=len))
        entry, rest = children[path[-1]], rest[len(path[-1]) + 1 :]
    return entry, tuple(path)


def _nothing_in(tree: Tree, entry: Any, key: str, unnamed: list[_Holder]) -> Unusable:
    subject, children = f"the entry {key!r}" if key else "it", tree.children(entry)
    if _is_optimizer(children):
        inside = f"{key.removesuffix('.')}.state" if key else "state"
        return Unusable(
            f"{subject} is an optimizer's state, not a state dict. Its tensors are under the key "
            f"{inside!r}."
        )
    found = ", ".join(f"{name!r} ({_kind(value)})" for name, value in list(children.items())[:10])
    advice = f"Save model.state_dict() instead. {IN_PYTHON}"
    if is_tensor(entry):
        found, advice = "a single tensor", "Pass '.' as key to get it."
    elif unnamed:
        advice = f"Pass {unnamed[0].key!r} as key to get the tensors that it has."
    elif tree.is_module(entry):
        found, advice = "a model with no parameters or buffers", "Save it before it is frozen."
    return Unusable(
        f"{subject} holds no state dict: expected a dict of names to tensors, found "
        f"{found or f'a value of type {_kind(entry)}'}. {advice}"
    )


def _kind(value: Any) -> str:
    if isinstance(value, Call):
        return "tensor" if is_tensor(value) else value.function
    return "dict" if isinstance(value, dict) else type(value).__name__


def _has_names(entry: Any) -> bool:
    return any(type(name) is str for name in mapping(entry) or ())


def _may_hold(value: Any) -> bool:
    return isinstance(value, Call) or (isinstance(value, dict | list | tuple) and len(value) > 0)


def _is_optimizer(children: dict[str, Any]) -> bool:
    return "state" in children and "param_groups" in children
