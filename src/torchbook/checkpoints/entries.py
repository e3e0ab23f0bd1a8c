"""Choose a checkpoint's entry: the one that `key` names, or else the only one with weights."""

from typing import Any, NamedTuple

from .common import IN_PYTHON, Unusable, listing, needless_key
from .tree import Tree, mapping
from .unpickle import Call, Name, Reference, is_tensor, unwrapped

_MAIN_NAMES = ("model", "state_dict", "model_state_dict")
_INTEGERS = [f"torch.{kind}Storage" for kind in ("Long", "Int", "Short", "Char", "Byte", "Bool")]
_BESIDE_LIGHTNING_WEIGHTS = ("callbacks", "loops", "hyper_parameters")


class Holder(NamedTuple):
    key: str
    entry: Any
    tensors: dict[str, Any]
    is_declared: bool  # as a model's state: by its class, its `_metadata` or its name


def choose_state(tree: Tree, checkpoint: Any, key: str) -> tuple[dict[str, Any], Any]:
    """The tensors that `key` asks for, by name, and the entry that holds them."""
    entry, name = _descend(tree, checkpoint, key)
    if key and is_tensor(entry):
        return {name or "tensor": entry}, None
    children = tree.children(entry)
    own = {name: value for name, value in children.items() if is_tensor(value)}
    if (own and key.endswith(".")) or (mapping(entry) is not None and len(own) == len(children)):
        return own, entry
    found = _holders(tree, entry, key.removesuffix("."))
    if len(found) > 1:
        keys = listing([holder.key for holder in found], most=50)
        loose = [name for h in found if h.key.endswith(".") for name in h.tensors]
        note = f" A final dot takes an entry's own tensors, such as {loose[0]}." if loose else ""
        raise Unusable(f"it holds several state dicts: {keys}. Pass one of them as key.{note}")
    if found and (key or not isinstance(found[0].entry, list | tuple)):
        return found[0].tensors, found[0].entry
    if key and own:
        return own, entry
    kinds = listing([*children.items()], form=lambda item: f"{item[0]} ({_kind(item[1])})")
    raise Unusable(
        f"{f'the entry {key!r}' if key else 'it'} holds no state dict: expected weights by name, "
        f"found {kinds or _kind(entry)}. Save model.state_dict() instead. {IN_PYTHON}"
    )


def metadata_of(entry: Any) -> dict[Any, Any] | None:
    """The `_metadata` of a state dict, which tells each layer the version that saved it."""
    return mapping((mapping(getattr(entry, "state", None)) or {}).get("_metadata"))


def _holders(tree: Tree, root: Any, root_key: str) -> list[Holder]:
    """Each model, and each container with weights among its own items."""
    found, seen, pending, array = [], set(), [(root_key, root)], ""
    while pending:
        key, entry = pending.pop()
        children, last = tree.children(entry), key.rpartition(".")[2]
        tree.budget.spend(len(children) * (len(key) // 64))
        if last == "weight" and (isinstance(entry, list) or "numpy" in _kind(entry)):
            array = key
        if tree.is_module(entry):
            found.append(Holder(key, entry, tree.state_dict(entry), True))
        elif not ("state" in children and "param_groups" in children):  # not an optimizer
            own = {name: value for name, value in children.items() if is_tensor(value)}
            skipped = _BESIDE_LIGHTNING_WEIGHTS if "state_dict" in children else ()
            inner = [
                (f"{key}.{name}" if key else name, value)
                for name, value in children.items()
                if isinstance(value, Call | dict | list | tuple) and name not in own
                if name not in skipped and not name.endswith("_extra_state")
            ]
            weights = (_is_weight(last if n.isdigit() else n, t) for n, t in own.items())
            is_declared = bool(metadata_of(entry)) or last in _MAIN_NAMES
            if is_declared or any(weights):
                found.append(
                    Holder(f"{key}." if inner or not key else key, entry, own, is_declared)
                )
            if id(entry) not in seen:  # a pickle can hold a container twice, or inside itself
                seen.add(id(entry))
                pending += reversed(inner)
    found = [holder for holder in found if holder.tensors]
    if array and not any(holder.is_declared for holder in found):
        raise Unusable(f"{array} is an array or a list, not a tensor. {IN_PYTHON}")
    return found


def _is_weight(name: str, tensor: Call) -> bool:
    """Any tensor but a loss, integers such as a random state, or a scalar with no gradient."""
    match unwrapped(tensor).arguments:
        case (Reference((_, Name(kind), *_)), _, shape, _, needs_gradient, *_):
            is_loss = "loss" in name.lower() and "." not in name
            is_record = kind in _INTEGERS or is_loss or (shape == () and not needs_gradient)
            return "parameter" in tensor.function or not is_record
    return True


def _descend(tree: Tree, entry: Any, key: str) -> tuple[Any, str]:
    """Follow a dotted path. A name may itself hold dots, and the longest one that fits wins."""
    rest, name = key, ""
    while rest not in ("", "."):
        children = tree.children(entry)
        fitting = [name for name in children if f"{rest}.".startswith(f"{name}.")]
        if not fitting:
            if rest == key and (tree.is_module(entry) or all(map(is_tensor, children.values()))):
                raise needless_key(key)
            names = listing([*children]) or "no entries"
            where = "it" if rest == key else repr(key[: -len(rest) - 1])
            raise Unusable(f"there is no entry {key!r}: {where} has {names}.")
        name = max(fitting, key=len)
        entry, rest = children[name], rest[len(name) + 1 :]
    return entry, name


def _kind(value: Any) -> str:
    if isinstance(value, Call):
        return "tensor" if is_tensor(value) else value.function
    return "dict" if isinstance(value, dict) else type(value).__name__
