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


def as_json(marks: Sequence[Mark]) -> str:
    return json.dumps([mark._asdict() for mark in marks], indent=1) + "\n"


def as_csv(marks: Sequence[Mark]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(Mark._fields)
    writer.writerows(map(_inert, mark) for mark in marks)
    return sheet.getvalue()


def as_table(marks: Sequence[Mark]) -> str:
    width, lines = max(len(mark.exercise) for mark in marks), []
    for notebook, group in itertools.groupby(marks, key=lambda mark: mark.notebook):
        rows = list(group)
        lines.append(f"{printable(notebook)}: {_score(rows)}")
        for mark in rows:
            start = f"  {mark.exercise:<{width}}  {mark.status:<11}  "
            for line in mark.message.split("\n")[:8]:
                lines.append((start + printable(line)).rstrip())
                start = " " * len(start)
        lines.append("")
    return "\n".join([*lines, _score(marks), ""])


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _score(marks: Sequence[Mark]) -> str:
    return f"{sum(mark.status == 'passed' for mark in marks)} of {len(marks)} passed"


def _inert(text: str) -> str:
    """One line that no spreadsheet takes for a formula, even if it splits at semicolons."""
    text = printable(" ".join(line.strip() for line in text.split("\n")))
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""", r"\1'", text)
