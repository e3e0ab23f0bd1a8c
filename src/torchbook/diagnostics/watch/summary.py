"""The table and the findings of `watch`. A step of `%%steps` or `--steps` gives the same."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from torch import nn
from torch.optim import Optimizer

from ...memory import regions
from ...support.wording import counted, grouped, listed, quoted
from ..report import Finding
from .changes import Reading
from .holders import Holder, Name, Survey

HEADER = ("holder", "changed", "never changed", "shares memory with")
MOST_ROWS = 30
Copy = dict[str, Name]  # a module's parameters and buffers, by key
_ITEM = re.compile(r"^\[?[^.[]*")  # the start of a key, which says which item of a list
_COPY_ITEMS = "Store a copy of each item: tensor.detach().clone(), or array.copy()."
_COPY_STATE = "If it must keep its values, copy them: deepcopy a state dict, or clone each tensor."
_UPDATE_ALL = (
    "Update the whole state, buffers included, as soft_update does. If this module should not "
    "change at all, look for a forward pass in training mode."
)


class Summary:
    """`before` and `after` have a reading for each path that existed at the time."""

    def __init__(
        self, survey: Survey, before: Mapping[str, Reading], after: Mapping[str, Reading]
    ) -> None:
        self.survey, self.pairs = survey, survey.sharing
        self.new = {name for name in survey.names if name.path not in before}
        old = set(survey.names) - self.new
        self.changed = {n for n in old if before[n.path].checksum != after[n.path].checksum}
        self.unchanged = old - self.changed
        # A name may be new while its memory is not, so writes are told by place.
        earlier, now = dict(before.values()), {name: after[name.path] for name in survey.names}
        self.written = {n: earlier[p] != value for n, (p, value) in now.items() if p in earlier}
        for one, other in (*self.pairs, *(pair[::-1] for pair in self.pairs)):
            if one in self.written:
                self.written.setdefault(other, self.written[one])
        self.copies = _copies(survey)
        self.notes = [f"could not look into {quoted(survey.sealed)}."] if survey.sealed else []
        self.findings = [*self._items(), *self._snapshots(), *self._left_behind()]

    def rows(self) -> list[tuple[str, ...]]:
        partners = defaultdict[Holder, dict[str, None]](dict)
        for a, b in self.pairs:
            for one, other in ((a.holder, b.holder), (b.holder, a.holder)):
                partners[one]["itself" if one is other else other.path] = None
        rows: list[tuple[str, ...]] = [
            (holder.path, *self._changes(holder.names), listed([*partners[holder]], 3, last=", "))
            for holder in self.survey.holders[:MOST_ROWS]
        ]
        more = len(self.survey.holders) - len(rows)
        return [*rows, (f"and {counted(more, 'more holder')}", "", "", "")] if more else rows

    def _changes(self, names: list[Name]) -> tuple[str, str]:
        def share(count: int) -> str:
            whole = "yes" if count == 1 else f"all {count:,}"
            return "" if not count else whole if count == len(names) else f"{count:,}"

        changed, new = len(self.changed.intersection(names)), len(self.new.intersection(names))
        kept = [name.key for name in names if name in self.unchanged]
        never = share(len(kept))
        if changed and kept:
            never += ": " + grouped(kept, [name.key for name in names], "{}", most=3)
        return ", ".join(filter(None, [share(changed), f"{new:,} new" if new else ""])), never

    def _items(self) -> Iterator[Finding]:
        """Lists whose items are the same memory."""
        written, unseen = defaultdict[Holder, set[str]](set), dict[str, None]()
        for a, b in self.pairs:
            is_tie = isinstance(b.value, nn.Parameter) and b not in self.new
            if a.holder is b.holder and a.holder.is_list and not is_tie:
                if self.written.get(a):
                    written[a.holder] |= {a.path, b.path}
                elif a not in self.written and _ITEM.sub("", a.key) == _ITEM.sub("", b.key):
                    unseen[a.holder.path] = None
        for holder, paths in written.items():
            others = {x.path for x, y in self.pairs if y.holder is holder is not x.holder}
            others |= {y.path for x, y in self.pairs if x.holder is holder is not y.holder}
            also = f" It is also held by {quoted(sorted(others))}." if others else ""
            message = f"its items share memory that was written, under {len(paths):,} names.{also}"
            yield Finding("shared_memory", holder.path, message, _COPY_ITEMS)
        self.notes += [
            f"items of `{path}` share memory that was not seen when the block began. If something "
            "writes to it, they all change. Watch a few more steps, or the object that made it."
            for path in unseen
        ]

    def _snapshots(self) -> Iterator[Finding]:
        """Holders that look like a copy of a module's or an optimizer's state, and follow it."""
        twins = {
            name: (at, key)
            for at, copies in enumerate(self.copies)
            for copy in copies.values()
            for key, name in copy.items()
        }
        found = defaultdict[tuple[Holder, Holder], set[Name]](set)
        for a, b in self.pairs:
            if not (self.written.get(a) and isinstance(a.holder.value, nn.Module | Optimizer)):
                continue
            if isinstance(b.holder.value, nn.Module):
                is_copy = a in twins and twins[a] == twins.get(b)
            else:
                is_copy = not isinstance(b.holder.value, Optimizer)
            # To hold a module's own tensor object is to mean to share it.
            is_state = isinstance(a.holder.value, Optimizer) and not a.is_trained
            is_whole = [r.bounds for r in regions(a.value)] == [r.bounds for r in regions(b.value)]
            if is_copy and is_whole and (a.value is not b.value or is_state):
                found[a.holder, b.holder].add(b)
        for (source, holder), names in found.items():
            which = (
                "it shares" if len(holder.names) == 1 else f"{len(names):,} of its tensors share"
            )
            message = f"{which} memory with `{source.path}`, and changed with it."
            yield Finding("shared_memory", holder.path, message, _COPY_STATE)

    def _left_behind(self) -> Iterator[Finding]:
        optimized = {id(name.value) for name in self.survey.names if name.is_trained}
        for copies in self.copies:
            moving = {p: c for p, c in copies.items() if not self.changed.isdisjoint(c.values())}
            trained = {p: c for p, c in moving.items() if _is_trained(c, optimized)}
            for path, copy in moving.items():
                # A counter need not follow, nor what is frozen in a module that is being trained.
                still = [
                    key
                    for key, name in copy.items()
                    if name in self.unchanged
                    and (name.value.requires_grad or path not in trained)
                    and name.value.is_floating_point()
                ]
                for leader, other in (trained if path in trained else moving).items():
                    behind = [key for key in still if other[key] in self.changed]
                    own = (
                        n for k, n in copy.items() if regions(n.value) != regions(other[k].value)
                    )
                    if behind and not self.changed.isdisjoint(own):
                        message = (
                            f"{grouped(behind, copy)} never changed, although other parts of it "
                            f"did, and so did the same in `{leader}`."
                        )
                        yield Finding("left_behind", path, message, _UPDATE_ALL)
                        break


def _is_trained(copy: Copy, optimized: set[int]) -> bool:
    leaves = [name.value for name in copy.values() if name.value.is_leaf]
    return any(id(leaf) in optimized or leaf.grad is not None for leaf in leaves)


def _copies(survey: Survey) -> list[dict[str, Copy]]:
    """Groups of modules with the same keys and shapes, by path. Each is a holder, or a holder's
    child that has a name and layers of its own, such as `average.module` or `agent.target`."""
    modules = defaultdict[str, Copy](dict)
    for name in survey.names:
        if name.registered and isinstance(name.holder.value, nn.Module):
            modules[name.holder.path][name.key] = name
            child, _, key = name.key.partition(".")
            if "." in key and not child.isdigit():
                modules[f"{name.holder.path}.{child}"][key] = name
    groups = defaultdict[frozenset[object], dict[str, Copy]](dict)
    for path, copy in modules.items():
        form = frozenset((k, r.shape) for k, name in copy.items() for r in regions(name.value))
        groups[form][path] = {key: name for key, name in copy.items() if regions(name.value)}
    return [group for group in groups.values() if len(group) > 1]
