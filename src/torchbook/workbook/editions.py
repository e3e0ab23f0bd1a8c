"""Bring a learner's notebook to the book's edition, and keep all that they typed.

A notebook's metadata says what was handed out, so that the record goes wherever the file goes:

    "torchbook": {"edition": 2, "cells": "ID:DIGEST ID:DIGEST ..."}

The first release wrote no such record. The book's `first_edition.json` has those of its notebooks.
"""

import hashlib
import json
from collections import defaultdict
from typing import Any

from nbformat import NotebookNode, v4

from ..lab.course import BOOK

_NOTE = "*You edited the next cell in an earlier edition. The book has since changed or cut it.*"


def stamp(notebook: NotebookNode) -> dict[str, Any]:
    """The record for one of the book's own notebooks. The number rises when a cell has changed."""
    cells = " ".join(f"{cell.id}:{_digest(cell)}" for cell in notebook.cells)
    before = notebook.metadata.get("torchbook", {"edition": 1, "cells": ""})
    changed = cells != before["cells"]
    return {"edition": before["edition"] + 1 if changed else before["edition"], "cells": cells}


def handed_out(notebook: NotebookNode, name: str) -> dict[str, Any]:
    """The record for a learner's notebook, whose file is called `name`."""
    first = json.loads((BOOK / "first_edition.json").read_bytes())
    return notebook.metadata.get("torchbook", {"edition": 1, "cells": first.get(name, "")})


def typed(theirs: NotebookNode, new: NotebookNode, old_cells: str) -> list[NotebookNode]:
    """The cells of `theirs` that hold something of the learner's own."""
    old, current = _digests(old_cells), {cell.id: _digest(cell) for cell in new.cells}
    present = {cell.get("id") for cell in theirs.cells}
    # Some editors give cells new ids. Such a cell is known by its text.
    renamed = {digest for id, digest in (*old.items(), *current.items()) if id not in present}
    return [
        cell
        for cell in theirs.cells
        if cell.source.strip()
        and _digest(cell) not in (old.get(cell.get("id")), current.get(cell.get("id")))
        and (cell.get("id") in old or _digest(cell) not in renamed)
    ]


def merged(theirs: NotebookNode, new: NotebookNode, old_cells: str) -> list[NotebookNode]:
    """The cells of `new`, with the learner's own in or beside the places that they had."""
    old, kept = _digests(old_cells), {id(cell) for cell in typed(theirs, new, old_cells)}
    places = {cell.id: cell for cell in new.cells}
    before, after = defaultdict[str, list](list), defaultdict[str, list](list)
    last = new.cells[0].id  # the last cell so far that both notebooks have
    waiting: list[NotebookNode] = []  # the learner's cells since then
    for cell in theirs.cells:
        name, is_kept = cell.get("id"), id(cell) in kept
        if name in places:
            is_answer = name.startswith("exercise-")
            # A helper stays above the answer that it was written for, wherever that has moved.
            (before[name] if is_answer else after[last]).extend(waiting)
            last, waiting = name, []
            if is_kept and (is_answer or old.get(name) == _digest(places[name])):
                places[name] = cell
                continue
        if is_kept:
            if name in old:
                waiting.append(v4.new_markdown_cell(_NOTE))
            waiting.append(_moved(cell))
    after[last] += waiting
    return [cell for name in places for cell in (*before[name], places[name], *after[name])]


def _moved(cell: NotebookNode) -> NotebookNode:
    """It may use a name that the lesson no longer has. Its tag lets Run All go on if it does."""
    cell.id = v4.new_raw_cell().id
    if cell.cell_type == "code":
        cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "raises-exception"})
    return cell


def _digests(cells: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in cells.split())


def _digest(cell: NotebookNode) -> str:
    return hashlib.sha256(json.dumps([cell.cell_type, cell.source]).encode()).hexdigest()[:12]
