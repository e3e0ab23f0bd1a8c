"""`tb.show`: who holds what, drawn and said."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from enum import IntEnum
from itertools import combinations
from typing import Any

from torch import nn

from ...diagnostics.watch.holders import Holder, Name, Survey
from ...memory import Array, regions, relation
from ...support.wording import and_more, counted, first_lines, quoted
from .diagram import MOST_NAMES, MOST_VIEWS, Diagram, Marks, runs
from .holders import MOST_CELLS, Block, View, blocks
from .picture import Picture, paragraph, stack

MOST_BLOCKS = 12  # in a picture that is drawn whole
_SAMPLE, _MOST_SENTENCES = 6, 6
_SAID = {
    "same": "are two names for one object",
    "overlap": "are two objects with memory in common",
    "same_storage": "lie in one block, but have no element in common",
}


class _Sharing(IntEnum):
    """The least expected kind comes first."""

    HIDDEN = 0  # through two tensor objects, or between the items of a list
    ONE_OBJECT = 1  # that two holders have
    TIED = 2  # inside a module
    EXPECTED = 3  # an optimizer has the parameters


def show(**named: Any) -> Picture:
    """Return a picture of the names, the tensor objects and the memory behind the arguments.

    >>> x = torch.arange(4)
    >>> show(x=x, half=x[:2]).text.splitlines()[-1]
    '`x` and `half` are two objects with memory in common.'

    An argument can be any object. It is drawn with every tensor and NumPy array that it holds,
    at any depth. Taught in lesson 1.
    """
    return draw(named)


def draw(named: Mapping[str, Any], written: Array | None = None) -> Picture:
    """`show`, with the cells of the view `written` marked."""
    if not named:
        raise TypeError("show needs something to draw, by name: tb.show(x=x)")
    survey, marks = Survey(named), Marks()
    found = blocks(survey.names)
    if written is not None:
        for block in found:
            if cells := {at for at, on in enumerate(block.covered(regions(written)[0])) if on}:
                marks.cells[block.allocation] = cells
    if not found:
        return paragraph(claim(f"There are no tensors in {quoted([*named])}.", survey))
    return draw_blocks(survey, found, marks)


def draw_blocks(survey: Survey, found: list[Block], marks: Marks) -> Picture:
    """A large picture begins with what is shared, and then draws the least expected blocks."""
    is_large = len(found) > MOST_BLOCKS
    drawn = _sample(found, survey, marks) if is_large else found
    sharers = {name for pair in survey.sharing for name in pair}
    shared = {b for b in drawn if any(not sharers.isdisjoint(view.names) for view in b.views)}
    diagram = Diagram(drawn, shared, marks)
    text = "\n".join(
        line
        for number, block in enumerate(drawn, 1)
        for line in _block_lines(number, block, block in shared, diagram)
    )
    sentences = _sentences(survey)
    if is_large:
        sentences.append(f"{len(drawn)} of the {len(found):,} blocks of memory are drawn.")
    picture, words = Picture(diagram.html(text), text), paragraph("\n".join(sentences))
    return stack(words, picture) if is_large else stack(picture, words) if sentences else picture


def claim(sentence: str, survey: Survey) -> str:
    """A sentence that denies something, with the limits of what was seen."""
    return f"{sentence} Not looked into: {quoted(survey.sealed)}." if survey.sealed else sentence


def _kind(a: Name, b: Name) -> _Sharing:
    if a.holder is b.holder:
        return _Sharing.TIED if isinstance(a.holder.value, nn.Module) else _Sharing.HIDDEN
    if a.value is not b.value:
        return _Sharing.HIDDEN
    return _Sharing.EXPECTED if b.is_trained and not a.is_trained else _Sharing.ONE_OBJECT


def _sample(found: list[Block], survey: Survey, marks: Marks) -> list[Block]:
    """One block for each way of sharing, before a second for any. Then what was just written."""
    kinds = defaultdict[Name, _Sharing](lambda: _Sharing.EXPECTED)
    for a, b in survey.sharing:
        kinds[b] = min(kinds[b], _kind(a, b))
    turns, places = Counter[object](), {}
    for block in found:
        names = [name for view in block.views for name in view.names]
        kind = min(kinds[name] for name in names)
        turns[way := (kind, frozenset(n.holder for n in names if not n.is_trained))] += 1
        is_marked = block.allocation in marks.cells or any(n.path in marks.names for n in names)
        is_repeat = kind == _Sharing.EXPECTED or turns[way] > 1
        places[block] = is_repeat, is_repeat and not is_marked, turns[way], kind
    return sorted(found, key=places.__getitem__)[:_SAMPLE]


def _sentences(survey: Survey) -> list[str]:
    if all(isinstance(holder.value, Array) for holder in survey.holders):
        said = _tensor_sentences({holder.path: holder.value for holder in survey.holders})
    else:
        said = _holder_sentences(survey)
    said = first_lines(said, _MOST_SENTENCES, " such pairs.")
    if len(survey.holders) > 1 and not said:
        return [claim("No memory is shared.", survey)]
    if len(survey.holders) > 1 and {a.holder is b.holder for a, b in survey.sharing} == {True}:
        said.append(claim("No memory is shared between them.", survey))
    return said


def _tensor_sentences(named: Mapping[str, Array]) -> list[str]:
    first_names = {id(value): name for name, value in reversed(list(named.items()))}
    memory = {name: [r.allocation for r in regions(value)] for name, value in named.items()}
    sentences: list[str] = []
    for (name, value), (other_name, other) in combinations(named.items(), 2):
        # A second name for an object is said to be that, and then left out.
        is_new = first_names[id(other)] == other_name or other is value
        meets = other is value or any(a.meets(b) for a in memory[name] for b in memory[other_name])
        if first_names[id(value)] == name and is_new and meets:
            said = _SAID[relation(value, other)] if len(sentences) < _MOST_SENTENCES else ""
            sentences.append(f"`{name}` and `{other_name}` {said}.")  # the rest are only counted
    return sentences


def _holder_sentences(survey: Survey) -> list[str]:
    names = defaultdict[tuple[Holder, Holder], set[Name]](set)
    kinds: dict[tuple[Holder, Holder], _Sharing] = {}
    for a, b in survey.sharing:
        pair = a.holder, b.holder
        names[pair].update([a, b] if a.holder is b.holder else [b])
        kinds[pair] = min(kinds.get(pair, _Sharing.EXPECTED), _kind(a, b))
    sentences = []
    for one, other in sorted(kinds, key=kinds.__getitem__):
        count, total = len(names[one, other]), len(other.names)
        if kinds[one, other] == _Sharing.EXPECTED:
            sentences.append(f"`{other.path}` holds {counted(count, 'parameter')} of `{one.path}`.")
        elif kinds[one, other] == _Sharing.TIED:
            sentences.append(f"Inside `{one.path}`, {count:,} names are tied.")
        elif one is other:
            sentences.append(f"Inside `{one.path}`, {count:,} of {total:,} tensors share memory.")
        elif one.value is other.value:
            sentences.append(f"`{one.path}` and `{other.path}` {_SAID['same']}.")
        else:
            part = f" in {count:,} of its {total:,} tensors" if total > 1 else ""
            sentences.append(f"`{other.path}` shares memory with `{one.path}`{part}.")
    return sentences


def _block_lines(number: int, block: Block, shared: bool, diagram: Diagram) -> list[str]:
    values = _cut(diagram.values[block], block.length > MOST_CELLS)
    lines = [f"block {number}{' (shared)' if shared else ''}: {block.contents} [{values}]"]
    for view in block.views[:MOST_VIEWS]:
        names = _cut([name.path for name in view.names[:MOST_NAMES]], len(view.names) > MOST_NAMES)
        title, layout, *gradient = diagram.lines[view]
        facts = title, layout, _elements(view, block), *gradient
        lines.append(f"  {names} -> {'; '.join(facts)}")
    if len(block.views) > MOST_VIEWS:
        lines.append(f"  {and_more(len(block.views) - MOST_VIEWS)}")
    return lines


def _cut(words: list[str], has_more: bool) -> str:
    return ", ".join([*words, "..."] if has_more else words)


def _elements(view: View, block: Block) -> str:
    if not view.count:
        return "covers nothing"
    if block.length > MOST_CELLS:
        low, high = (end - block.allocation.start for end in view.region.bounds)
        return f"lies within elements {low // block.itemsize:,}-{(high - 1) // block.itemsize:,}"
    covered = runs(block.covered(view.region))
    return "covers " + ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in covered)
