"""`tb.show`: who holds what, drawn and said."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain, combinations, zip_longest
from typing import Any

from ...memory import Array, regions, relation
from ...memory.ties import overlaps
from ...support.wording import and_more, first_lines
from .diagram import MOST_NAMES, MOST_VIEWS, Diagram, Marks, autograd, geometry, runs
from .holders import MOST_CELLS, Block, View, blocks
from .picture import Picture, paragraph, stack

_MOST_BLOCKS, _MOST_SENTENCES = 12, 6
_SAID = {
    "same": "are two names for one object",
    "overlap": "are two objects with memory in common",
    "same_storage": "lie in one block, but have no element in common",
}
# For each shared view, the holders that reach its bytes a second way.
Sharing = dict[View, set[str]]


def show(**named: Any) -> Picture:
    """Return a picture of the names, the tensor objects and the memory behind the arguments.

    >>> x = torch.arange(4)
    >>> show(x=x, half=x[:2]).text.splitlines()[-1]
    '`x` and `half` are two objects with memory in common.'

    Each argument is a tensor, a NumPy array, a module, an optimizer, or a dict or list of them.
    A module is drawn with every tensor that it holds, registered or not. Taught in lesson 1.
    """
    return draw(named)


def draw(
    named: Mapping[str, Any], written: Array | None = None, marks: Marks | None = None
) -> Picture:
    """`show`, with the cells of the view `written` marked, or else with `marks`."""
    if not named:
        raise TypeError("show needs something to draw, by name: tb.show(x=x)")
    everything = blocks(named)
    if not everything:
        return paragraph(f"There are no tensors in {', '.join(f'`{name}`' for name in named)}.")
    detail = all(isinstance(thing, Array) for thing in named.values())
    views = [view for block in everything for view in block.views]
    sharing = _sharing(views)
    shared = {block for block in everything if any(view in sharing for view in block.views)}
    drawn = _sample(everything, shared)
    sentences = _tensor_sentences(named) if detail else _holder_sentences(named, views, sharing)
    sentences = first_lines(sentences, _MOST_SENTENCES, " such pairs.")
    if not sentences and len(named) > 1:
        sentences = ["No memory is shared."]
    if len(drawn) < len(everything):
        sentences.append(f"{len(drawn)} of the {len(everything):,} blocks of memory are drawn.")
    marks = marks or Marks()
    if written is not None:
        for block in drawn:
            if cells := {at for at, on in enumerate(block.covered(regions(written)[0])) if on}:
                marks.cells[block.allocation] = cells
    diagram = Diagram(drawn, shared, detail, marks)
    text = "\n".join(
        line
        for number, block in enumerate(drawn, 1)
        for line in _block_lines(number, block, block in shared, diagram.views if detail else None)
    )
    picture = Picture(diagram.html(text), text)
    return stack(picture, paragraph("\n".join(sentences))) if sentences else picture


def _sharing(views: list[View]) -> Sharing:
    found: Sharing = defaultdict(set)
    twice = [([at], [at]) for at, view in enumerate(views) if len(view.names) > 1]
    for one, other in chain(twice, overlaps([view.value for view in views])):
        for side, facing in ((one, other), (other, one)):
            holders = Counter(name.holder for at in facing for name in views[at].names)
            for at in side:
                own = {name.holder for name in views[at].names} if one == other else set()
                found[views[at]] |= {h for h, count in holders.items() if count > 1 or h not in own}
    return found


def _sample(everything: list[Block], shared: set[Block]) -> list[Block]:
    """As many blocks as fit, with shared and unshared ones both among them."""
    kinds = [b for b in everything if b in shared], [b for b in everything if b not in shared]
    chosen = [block for pair in zip_longest(*kinds) for block in pair if block][:_MOST_BLOCKS]
    return [block for block in everything if block in chosen]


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


def _holder_sentences(named: Mapping[str, Any], views: list[View], sharing: Sharing) -> list[str]:
    held, ties, shares = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for view in views:
        own, again = [name.holder for name in view.names], sharing.get(view, set())
        for holder in own:
            held[holder] += 1
            ties[holder] += holder in again
            shares.update((holder, other) for other in {*own, *again})
    sentences = []
    for (name, thing), (other_name, other) in combinations(named.items(), 2):
        if thing is other:
            sentences.append(f"`{name}` and `{other_name}` {_SAID['same']}.")
        elif count := shares[other_name, name]:
            total = held[other_name]
            part = f" in {count:,} of its {total:,} tensors" if total > 1 else ""
            sentences.append(f"`{other_name}` shares memory with `{name}`{part}.")
    if not sentences and len(named) > 1 and ties.total():
        sentences.append("No memory is shared between them.")
    return sentences + [f"Inside `{name}`, {n:,} names are tied." for name, n in ties.items() if n]


def _block_lines(number: int, block: Block, shared: bool, views: list[View] | None) -> list[str]:
    most = 2 if views is None else MOST_CELLS if block.length <= MOST_CELLS else 5
    values = _cut(block.values(most), block.length > most)
    lines = [f"block {number}{' (shared)' if shared else ''}: {block.contents} [{values}]"]
    for view in block.views[:MOST_VIEWS]:
        names = _cut([str(name) for name in view.names[:MOST_NAMES]], len(view.names) > MOST_NAMES)
        facts = [view.title]
        if views is not None:
            facts += [geometry(view, block), _elements(view, block), autograd(view, views)]
        elif view.count != block.length:
            facts.append(_elements(view, block))
        lines.append(f"  {names} -> {'; '.join(filter(None, facts))}")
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
