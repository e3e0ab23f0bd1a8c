"""The drawing behind `tb.show`: names, then tensor objects, then memory."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from ...memory import Allocation
from ...support.wording import and_more, listed
from . import svg
from .holders import MOST_CELLS, Block, View, gradient_targets, spell
from .picture import AMBER, BLUE, GREEN, GREY, PINK, RED, SKY, VIOLET

MOST_VIEWS, MOST_NAMES = 8, 4  # drawn for one block, and for one tensor object
_COLOURS = (BLUE, GREEN, PINK, VIOLET, SKY)
_GAP, _PAD, _PILL = 44, 12, 26


@dataclass
class Marks:
    """What stands out: names, and blocks that were written, with the cells of a short one."""

    names: set[str] = field(default_factory=set)
    cells: dict[Allocation, set[int]] = field(default_factory=dict)
    overwritten: list[complex] = field(default_factory=list)  # new values must look different


def geometry(view: View, block: Block) -> str:
    size = view.region.itemsize or 1
    strides = tuple(s / size if s % size else s // size for s in view.region.strides)
    offset = f"offset {(view.region.address - block.allocation.start) / size:.12g}"
    parts = [] if view.dtype == block.views[0].dtype else [view.dtype]
    return ", ".join([*parts, f"stride {strides}", offset] if strides else [*parts, offset])


def autograd(view: View, views: list[View]) -> str:
    if targets := gradient_targets(view, views):
        paths = [target.names[0].path for target in targets]
        return f"gradient flows to {listed(paths, 2, _clip, last=', ')}"
    if getattr(view.value, "grad_fn", None):
        return "computed, with a graph"
    return "requires grad" if getattr(view.value, "requires_grad", False) else ""


def runs(cells: list[bool]) -> list[range]:
    """Each stretch of covered cells."""
    stretches = [list(run) for on, run in groupby(range(len(cells)), cells.__getitem__) if on]
    return [range(run[0], run[-1] + 1) for run in stretches]


class Diagram:
    """Each view of a block has a lane under the memory, which marks the elements that it covers."""

    def __init__(self, blocks: list[Block], shared: set[Block], marks: Marks) -> None:
        self.marks = marks
        self.views = [view for block in blocks for view in block.views[:MOST_VIEWS]]
        names = [name for view in self.views for name in view.names[:MOST_NAMES]]
        holders = dict.fromkeys(view.names[0].holder for view in self.views)
        self.colours = {holder: _COLOURS[at % len(_COLOURS)] for at, holder in enumerate(holders)}
        self.lines = {v: self._describe(v, b) for b in blocks for v in b.views[:MOST_VIEWS]}
        texts = spell([*marks.overwritten, *(v for block in blocks for v in block.values())])
        self.values = {block: [texts[repr(v)] for v in block.values()] for block in blocks}
        self.cell = max([36, *(self._cell_width(block) for block in blocks)])
        self.names_right = max(48, max(len(_clip(name.path)) for name in names) * svg.CHAR + 24)
        self.card_x = self.names_right + _GAP
        widths = [
            len(line) * (6.4 if at else svg.CHAR)
            for lines in self.lines.values()
            for at, line in enumerate(lines)
        ]
        self.card_width = max(90, *widths) + 22
        self.memory_x = self.card_x + self.card_width + _GAP
        self.memory_width = max(216, *map(self._strip_width, blocks)) + 2 * _PAD
        self.centres: dict[View, float] = {}
        self.shapes = [
            svg.label(x, 9, heading, 10.5, anchor, faint=True, bold=True, code=False)
            for x, heading, anchor in [
                (self.names_right, "NAMES", "end"),
                (self.card_x, "TENSOR OBJECTS", "start"),
                (self.memory_x, "MEMORY", "start"),
            ]
        ]
        self.bottom = 24.0
        for number, block in enumerate(blocks, 1):
            self._block(number, block, block in shared)
        for view in self.views:
            for target in gradient_targets(view, self.views):
                ends = self.centres[view] - 12, self.centres[target] + 12
                self.shapes.append(svg.loop(self.card_x + self.card_width, *ends, GREY))

    def html(self, description: str) -> str:
        width = self.memory_x + self.memory_width + 2
        return svg.drawing(round(width), self.bottom, self.shapes, description)

    def _describe(self, view: View, block: Block) -> list[str]:
        return [view.title, geometry(view, block), *filter(None, [autograd(view, self.views)])]

    def _cell_width(self, block: Block) -> float:
        if block.length > MOST_CELLS:
            return 0
        indices = [i for view in block.views[:MOST_VIEWS] for i in block.indices(view).values()]
        return max(map(len, ["", *self.values[block], *indices])) * 6.8 + 12

    def _strip_width(self, block: Block) -> float:
        return block.length * self.cell if block.length <= MOST_CELLS else 420

    def _block(self, number: int, block: Block, shared: bool) -> None:
        views, top = block.views[:MOST_VIEWS], self.bottom
        lanes = len(views) > 1 or not all(block.covered(views[0].region))
        y = top + 58 if lanes else top
        for view in views:
            pills = _PILL * len(view.names[: MOST_NAMES + 1])
            height = max(14 + 15 * len(self.lines[view]), pills, 0 if lanes else 68)
            self.centres[view] = y + height / 2
            y += height
        if len(block.views) > MOST_VIEWS:
            y += 18
        colour = AMBER if shared else GREY
        self.shapes.append(svg.box(self.memory_x, top, self.memory_width, y - top, colour, 0.08))
        if block.allocation in self.marks.cells and block.length > MOST_CELLS:
            self.shapes.append(svg.box(self.memory_x, top, self.memory_width, y - top, RED, 0.2, 2))
        self._caption(number, block, shared, top + 15)
        covers = {view: block.covered(view.region) for view in views} if lanes else {}
        self._strip(block, top + 29, covers, shared)
        for view in views:
            self._view(view, block, covers.get(view))
        if more := len(block.views) - len(views):
            self.shapes.append(svg.label(self.card_x, y - 8, and_more(more), 11, faint=True))
        self.bottom = y + 12

    def _caption(self, number: int, block: Block, shared: bool, y: float) -> None:
        left, right = self.memory_x + _PAD, self.memory_x + self.memory_width - _PAD
        caption = f"block {number} · {block.contents}"
        self.shapes.append(svg.label(left, y, caption, 11, faint=True, code=False))
        if shared:
            self.shapes.append(svg.box(right - 58, y - 8, 58, 16, AMBER, 0.35, 0, 8))
            self.shapes.append(svg.label(right - 29, y, "shared", 11, "middle", code=False))

    def _strip(self, block: Block, y: float, covers: dict[View, list[bool]], shared: bool) -> None:
        left, width = self.memory_x + _PAD, self._strip_width(block)
        if block.length > MOST_CELLS:
            self.shapes.append(svg.box(left, y, width, 28, GREY, 0.12))
            self.shapes.append(svg.label(left + 10, y + 14, ", ".join([*self.values[block], "…"])))
            return
        holders = Counter[int]()
        for view, cells in covers.items():
            holders.update({at: len(view.names) for at, cell in enumerate(cells) if cell})
        values = self.values[block]
        written = self.marks.cells.get(block.allocation, set())
        for at in range(block.length):
            x, is_written = left + at * self.cell, at in written
            is_shared = holders[at] > 1 if covers else shared
            colour, fill = (RED, 0.45) if is_written else (AMBER, 0.3) if is_shared else (GREY, 0.1)
            self.shapes.append(svg.box(x + 1, y, self.cell - 2, 28, colour, fill, 1 + is_written))
            value = values[at] if at < len(values) else "?"
            self.shapes.append(svg.label(x + self.cell / 2, y + 14, value, 12, "middle"))

    def _view(self, view: View, block: Block, cells: list[bool] | None) -> None:
        y, (title, *details) = self.centres[view], self.lines[view]
        colour = self.colours[view.names[0].holder]
        height = 23 + 15 * len(details)
        self.shapes.append(svg.box(self.card_x, y - height / 2, self.card_width, height, colour))
        x, first = self.card_x + 10, y - 7.5 * len(details)
        self.shapes.append(svg.label(x, first, title, bold=True))
        for at, line in enumerate(details, 1):
            self.shapes.append(svg.label(x, first + 15 * at, line, 10.5, faint=True))
        names = [name.path for name in view.names[:MOST_NAMES]]
        if more := len(view.names) - len(names):
            names.append(f"+{more:,}")
        for at, name in enumerate(names):
            self._name(name, y + _PILL * (at - (len(names) - 1) / 2), y, colour)
        self.shapes.append(svg.arrow(self.card_x + self.card_width, y, self.memory_x, y, colour))
        if cells:
            self._lane(view, block, cells, colour)

    def _name(self, name: str, y: float, card_y: float, colour: str) -> None:
        width = len(_clip(name)) * svg.CHAR + 20
        self.shapes += [
            svg.box(self.names_right - width, y - 10.5, width, 21, colour, 0.28, 0, 10.5),
            svg.label(self.names_right - width / 2, y, _clip(name), anchor="middle"),
            svg.arrow(self.names_right, y, self.card_x, card_y, colour),
        ]
        if name in self.marks.names:
            self.shapes.append(
                svg.box(self.names_right - width, y - 10.5, width, 21, RED, 0, 2, 10.5)
            )

    def _lane(self, view: View, block: Block, cells: list[bool], colour: str) -> None:
        left, y, width = self.memory_x + _PAD, self.centres[view], self._strip_width(block)
        step = width / len(cells)
        if block.length <= MOST_CELLS:
            indices = block.indices(view)
            for at in (at for at, cell in enumerate(cells) if cell):
                self.shapes += [
                    svg.tag(left + at * step + 2, y - 10, step - 4, 20, colour),
                    svg.label(left + (at + 0.5) * step, y, indices.get(at, ""), 10.5, "middle"),
                ]
            return
        self.shapes.append(svg.box(left, y - 7, width, 14, GREY, 0.12, 0))
        for run in runs(cells):
            x = left + run.start * step
            self.shapes.append(svg.box(x, y - 7, len(run) * step, 14, colour, 0.45))


def _clip(name: str) -> str:
    return name if len(name) <= 36 else name[:14] + "…" + name[-21:]
