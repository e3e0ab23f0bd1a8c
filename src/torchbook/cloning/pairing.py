"""Which tensor of a target takes its values from which of a source, or why none can."""

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from ..memory import regions, torch_private
from ..memory.regions import hides_strides
from ..memory.ties import copy_together, shared, tie_leaders
from ..support.wording import counted, first_lines, grouped, quoted
from .keys import match_keys, origin, rearranged
from .values import assign, difference

Pair = tuple[str, Tensor, Tensor]  # a key, the target's tensor and the source's


class State:
    """A module's parameters and buffers by key, gathered faster than `state_dict` does it."""

    def __init__(self, module: nn.Module) -> None:
        self.tensors: dict[str, Tensor] = {}
        self.caches: set[str] = set()  # non-persistent buffers
        self.extra: dict[str, nn.Module] = {}  # modules with `get_extra_state`
        self._gather(module, "")

    def _gather(self, module: nn.Module, prefix: str) -> None:
        parameters, buffers, children = torch_private.registries(module)
        for name, tensor in (*parameters.items(), *buffers.items()):
            if tensor is not None:
                self.tensors[prefix + name] = tensor
        for name in torch_private.non_persistent(module):
            self.caches.add(prefix + name)
        if type(module).get_extra_state is not nn.Module.get_extra_state:
            if not isinstance(module, torch.jit.ScriptModule):
                self.extra[prefix + "_extra_state"] = module
        elif torch_private.has_packed_weights(module):
            raise ValueError(
                f"soft_update: `{prefix}_packed_params` holds quantized weights, which cannot be "
                "changed in place. Update the float model, and quantize it again."
            )
        for name, child in children.items():
            if child is not None:
                self._gather(child, f"{prefix}{name}.")


def pair_up(target: State, source: State) -> tuple[list[Pair], list[Pair]]:
    """The pairs whose target stands alone, and those that share memory. Writes nothing."""
    if (pairs := _plain_pairs(target, source)) is not None:
        return pairs, []
    with torch.no_grad():
        return _untangle(_checked_pairs(target, source), source)


def _plain_pairs(ours: State, theirs: State) -> list[Pair] | None:
    """The usual case, checked quickly: the two match exactly, and each tensor is a block of its
    own. Anything else gives None, and is left to the thorough checks."""
    if len(ours.tensors) != len(theirs.tensors) or ours.extra.keys() != theirs.extra.keys():
        return None
    pairs, spans, sources = [], [], {}
    try:
        for key, old in ours.tensors.items():
            new = theirs.tensors[key]
            if old is new and id(old) not in sources:
                spans.append(_span(new))
                sources[id(old)] = new
            elif id(old) in sources:  # a tie, which the source must have too
                if sources[id(old)] is not new:
                    return None
            elif old.shape == new.shape and old.dtype is new.dtype:
                sources[id(old)] = new
                pairs.append((key, old, new))
                spans += _span(old), _span(new)
            else:
                return None
    except (KeyError, RuntimeError, ValueError):  # lazy and sparse tensors have no address
        return None
    spans.sort()
    reach = 1  # meta tensors and wrappers are at address 0
    for start, stop in spans:
        if start < reach:
            return None
        reach = stop
    return pairs


def _span(tensor: Tensor) -> tuple[int, int]:
    """`Region.bounds`, without the cost of making a `Region` in every training step."""
    start = tensor.data_ptr()
    if tensor.is_contiguous():
        return start, start + tensor.nbytes
    if _overlaps_itself(tensor):
        return 0, 0
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return start, start + (last + 1) * tensor.element_size()


def _overlaps_itself(tensor: Tensor) -> bool:
    """Whether two elements of the tensor may be one place in memory, as after `expand`."""
    if tensor.layout != torch.strided:
        return False
    reach = 0
    for step, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and step <= reach:
            return True
        reach += step * (size - 1)
    return False


def _checked_pairs(ours: State, theirs: State) -> list[Pair]:
    """The tensors that have something to take from the source, or every reason why not."""
    caches = ours.caches | theirs.caches
    our_keys, their_keys = (
        dict.fromkeys(key for key in [*state.tensors, *state.extra] if key not in caches)
        for state in (ours, theirs)
    )
    match, problems = match_keys(our_keys, their_keys), []
    for prefix, renamed in match.renamed.items():
        one, other = next(iter(renamed.items()))
        problems.append(
            f"The keys differ by `{prefix}`{origin(prefix)}: `{one}` in the target is `{other}` in "
            f"the source ({counted(len(renamed), 'key')} in all). Pass the module inside."
        )
    for keys, among, where in [
        (match.missing, our_keys, "in the target but not in the source"),
        (match.unexpected, their_keys, "in the source but not in the target"),
    ]:
        if keys:
            problems.append(f"{grouped(keys, among)} {'are' if keys[1:] else 'is'} {where}.")
    faults: dict[str, list[str]] = {}
    pairs = []
    for key, old in ours.tensors.items():
        new = theirs.tensors.get(key)
        if new is None or new is old or (is_lazy(old) and is_lazy(new)):
            continue
        if key in caches and old.size() != new.size():
            continue  # each module grows such a cache for itself
        if problem := _mismatch(old, new):
            faults.setdefault(problem, []).append(key)
        elif old.numel() and not old.is_meta and not _same_elements(old, new):
            pairs.append((key, old, new))
    for fault, keys in faults.items():
        problems.append(f"{'Each of ' if keys[1:] else ''}{grouped(keys, our_keys)} {fault}")
    _refuse(problems)
    return pairs


def _mismatch(old: Tensor, new: Tensor) -> str | None:
    if is_lazy(old) or is_lazy(new):
        return f"is still lazy in the {'target' if is_lazy(old) else 'source'}. Run a batch first."
    if old.shape != new.shape:
        shapes = f"{list(old.shape)} in the target and {list(new.shape)} in the source"
        return f"has shape {shapes}{rearranged(old.shape, new.shape)}."
    wider = old.is_floating_point() and new.is_floating_point() and old.itemsize > new.itemsize
    if old.dtype != new.dtype and not wider:
        return (
            f"is {old.dtype} in the target and {new.dtype} in the source. "
            "Give the target the same dtype, or a wider float."
        )
    if old.layout != new.layout:
        return f"is {old.layout} in the target and {new.layout} in the source."
    if old.is_meta != new.is_meta:
        return f"has no values in the {'target' if old.is_meta else 'source'}: its device is meta."
    if old.layout not in (torch.strided, torch.sparse_coo) and difference(old, new):
        return f"differs, and {old.layout} cannot be changed in place. Use torch.sparse_coo."
    return None


def _same_elements(old: Tensor, new: Tensor) -> bool:
    if old.layout not in (torch.strided, torch.sparse_coo):
        return True  # or `_mismatch` would have objected
    alike = old.dtype == new.dtype and old.is_conj() == new.is_conj()
    return alike and not hides_strides(old) and regions(old) == regions(new)


def _untangle(pairs: list[Pair], source: State) -> tuple[list[Pair], list[Pair]]:
    """Split the pairs into those whose target stands alone, and those that share memory."""
    targets = [old for _, old, _ in pairs]
    keys = list(source.tensors)
    _refuse(
        [
            f"`{pairs[mine][0]}` shares memory with the source's `{keys[its]}`, which would "
            "change too. Make the target with tb.clone."
            for mine, its in shared(list(source.tensors.values()), targets).items()
        ]
    )
    groups: dict[int, list[Pair]] = {}
    for pair, leader in zip(pairs, tie_leaders(targets), strict=True):
        groups.setdefault(leader, []).append(pair)
    alone, tied, problems = [], [], []
    for group in groups.values():
        _, old, new = group[0]
        if all(o is old and n is new for _, o, n in group) and not _overlaps_itself(old):
            alone.append(group[0])
        elif _can_hold(group):
            tied += group
        else:
            names = quoted([key for key, _, _ in group])
            problems.append(
                f"{names}: elements that are tied in the target differ in the source. "
                "Tie both alike, or make the target with tb.clone."
            )
    _refuse(problems)
    return alone, tied


def _can_hold(group: list[Pair]) -> bool:
    """Whether tensors that share memory can all equal their sources at once. Tried on copies."""
    if any(old.layout != torch.strided for _, old, _ in group):
        return not any(difference(group[0][2], new) for _, _, new in group)
    trials = list(zip(copy_together([old for _, old, _ in group]), group, strict=True))
    for trial, (_, _, new) in trials:
        assign(trial, new)
    return not any(difference(trial, new.to(trial.dtype)) for trial, (_, _, new) in trials)


def _refuse(problems: list[str]) -> None:
    if problems:
        lines = "\n  ".join(first_lines(problems, 10))
        raise ValueError(f"soft_update: the modules do not match. Nothing was written.\n  {lines}")
