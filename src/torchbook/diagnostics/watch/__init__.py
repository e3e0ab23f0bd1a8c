"""`watch`: what a few steps of a program change, and who shares it. Taught in lesson 9."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..report import Report
from .changes import Reader
from .holders import Survey
from .summary import HEADER, Summary


class WatchReport(Report):
    """A report that is printed under a table of the holders. It is empty until its block ends."""

    rows: list[tuple[str, ...]]

    def __init__(self) -> None:
        pass

    def fill(self, summary: Summary) -> None:
        healthy = "no snapshot or list item shares written memory, and no copy is partly behind"
        super().__init__(healthy, summary.findings, tuple(summary.notes))
        self.rows = summary.rows()

    def __getattr__(self, name: str) -> Any:
        early = "" if vars(self) else ": the report is filled in when the `with` block ends"
        raise AttributeError(f"watch: the report has no {name!r}{early}")

    def __repr__(self) -> str:
        if not vars(self):
            return "The report is filled in when the `with` block ends."
        grid = [HEADER, *self.rows]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
        return "\n".join([*lines, "", super().__repr__()])


@contextlib.contextmanager
def watch(**named: Any) -> Iterator[WatchReport]:
    """Look at any objects before and after a block, and report what changed and who shares it.

    >>> model = torch.nn.Linear(2, 1)
    >>> with watch(model=model, best=model.state_dict()) as report:
    ...     _ = torch.nn.init.zeros_(model.weight)
    >>> [(finding.code, finding.subject) for finding in report.findings]
    [('shared_memory', 'best')]

    It keeps a checksum of each tensor and NumPy array, and no copy. It changes nothing.
    """
    if not named:
        raise TypeError("watch needs something to look at, by name: tb.watch(trainer=trainer)")
    read, report = Reader(), WatchReport()
    before = {name.path: read(name.value) for name in Survey(named).names}
    try:
        yield report
    finally:
        survey = Survey(named)
        report.fill(Summary(survey, before, {name.path: read(name.value) for name in survey.names}))
