"""Marks as a table, JSON or CSV. Names and messages come from learners, and stay text."""

import csv
import io
import itertools
import json
import re
from collections.abc import Sequence
from typing import NamedTuple


class Mark(NamedTuple):
    notebook: str
    exercise: str  # empty for a notebook whose lesson cannot be told
    status: str
    message: str
    learner: str = ""
    answer: str = ""  # the code that was judged
    is_unread: bool = False  # the message is about the whole file, in which no answer was judged
    diagnoses: tuple[str, ...] = ()  # as in the verdict

    @property
    def passed(self) -> bool:
        return self.status == "passed"


_COLUMNS = Mark._fields[:4]
_RANK = {"passed": 3, "unmarked": 2, "unattempted": 0}


def best_marks(marks: Sequence[Mark]) -> dict[str, dict[str, Mark]]:
    """Each learner's best mark for each exercise, since they may hand in a lesson twice."""
    learners: dict[str, dict[str, Mark]] = {}
    for mark in marks:
        own = learners.setdefault(mark.learner, {})
        rivals = own.get(mark.exercise, mark), mark
        own[mark.exercise] = max(rivals, key=lambda rival: _RANK.get(rival.status, 1))
    return learners


def as_json(marks: Sequence[Mark]) -> str:
    return json.dumps([dict(zip(_COLUMNS, mark, strict=False)) for mark in marks], indent=1) + "\n"


def as_csv(marks: Sequence[Mark]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(map(_inert, mark[:4]) for mark in marks)
    return sheet.getvalue()


def as_table(marks: Sequence[Mark]) -> str:
    width, lines = max(len(mark.exercise) for mark in marks), []
    for notebook, group in itertools.groupby(marks, key=lambda mark: mark.notebook):
        rows = list(group)
        lines.append(f"{printable(notebook)}: {score(rows)}")
        for mark in rows:
            start = f"  {mark.exercise:<{width}}  {mark.status:<11}  "
            for line in mark.message.split("\n")[:16]:
                lines.append((start + printable(line)).rstrip())
                start = " " * len(start)
        lines.append("")
    learners = {name: list(own.values()) for name, own in best_marks(marks).items()}
    if len(learners) > 1:
        lines += [f"{printable(name)}: {score(own)}" for name, own in learners.items()] + [""]
    return "\n".join([*lines, score([mark for own in learners.values() for mark in own]), ""])


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def score(marks: Sequence[Mark]) -> str:
    words = f"{sum(m.passed for m in marks)} of {sum(bool(m.exercise) for m in marks)} passed"
    unmarked = sum(mark.status == "unmarked" for mark in marks)
    return f"{words}, {unmarked} not marked" if unmarked else words


def _inert(text: str) -> str:
    """One line that no spreadsheet takes for a formula, even if it splits at semicolons."""
    text = printable(" ".join(line.strip() for line in text.split("\n")))
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""", r"\1'", text)
