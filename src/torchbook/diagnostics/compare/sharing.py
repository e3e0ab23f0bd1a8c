"""What the two sides share with each other, and whether each has the same ties within."""

from collections.abc import Iterator

from torch import Tensor, nn
from torch.nn.utils import parametrize

from ...memory import Array, torch_private
from ...memory.ties import first_seen, tie_leaders
from ...memory.walk import links, outside
from ..report import Finding
from .fixes import finding
from .sides import Side, join


def dependence(ours: Side, theirs: Side, notes: list[str]) -> Iterator[Finding]:
    """Memory that both hold, and functions of b that lead back to a."""
    original = ours.holdings()
    own = {id(held.value) for held in original if not held.caller and held.is_a(nn.Module)}
    copy = theirs.holdings(outside(original))
    callers = set()
    for held, source in links(original, copy):
        trained = source.is_a(Tensor) and source.value.requires_grad and source.value.is_leaf
        if held.caller:
            if held.caller not in callers and (trained or not source.caller):
                callers.add(held.caller)
                what = f"a's `{source.path}`" if source.path else "a"
                yield finding("calls_original", held.caller, f"in b, this refers to {what}.")
        elif not held.has_memory:
            continue  # one ReLU may serve both; a shared module's tensors are reported themselves
        elif held.registered or source.registered or trained:
            where = "both" if held.path == source.path else f"b and a's `{source.path}`"
            yield finding("shared_memory", held.path, f"one block of memory serves {where}.")
        else:  # as when both have kept the same batch
            notes.append(f"both hold `{held.path}`, which is no parameter or buffer.")
    classes = {type(h.value) for h in original if h.is_a(nn.Module) and not h.caller}
    for held in copy:
        if held.caller or id(held.value) in own or type(held.value) not in classes:
            continue
        if torch_private.uncompiled(held.value) is None and parametrize.is_parametrized(held.value):
            message = (
                "inside parametrize.cached(), a and b use whichever weight was computed first."
            )
            if torch_private.inside_parametrize_cached():
                yield finding("calls_original", join(held.path, "parametrizations"), message)
            else:
                notes.append(f"{message} A copy made by tb.clone uses its own.")


def ties(ours: Side, theirs: Side, matched: dict[str, str], notes: list[str]) -> Iterator[Finding]:
    keys = [
        key
        for key, other in matched.items()
        if isinstance(ours.entries[key], Array) and isinstance(theirs.entries[other], Array)
    ]
    sides = [ours.entries[key] for key in keys], [theirs.entries[matched[key]] for key in keys]
    in_a, in_b = (tie_leaders(side) for side in sides)
    same_a, same_b = (first_seen(map(id, side)) for side in sides)
    for index, key in enumerate(keys):
        if in_a[index] != in_b[index]:
            side, other = ("a", "b") if in_a[index] < in_b[index] else ("b", "a")
            partner = keys[min(in_a[index], in_b[index])]
            tied, untied = (ours, theirs) if side == "a" else (theirs, ours)
            if tied.modules and not untied.modules:
                notes.append(
                    f"{other} keeps tied tensors apart; loading it leaves a module's ties."
                )
            else:
                message = f"tied to `{partner}` in {side}, but not in {other}."
                yield finding("ties_differ", key, message)
        elif same_a[index] != same_b[index] and all(
            isinstance(side[index], nn.Parameter) for side in sides
        ):
            side, other = ("a", "b") if same_a[index] < same_b[index] else ("b", "a")
            message = (
                f"one Parameter with `{keys[min(same_a[index], same_b[index])]}` in {side}; "
                f"in {other} they are two, and an optimizer would step each."
            )
            yield finding("ties_differ", key, message)
