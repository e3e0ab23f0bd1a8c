"""The learner's own copy of the book.

`.torchbook/editions.json` holds a digest of each notebook as it was handed out. Only a notebook
that still matches its digest is ever replaced by a newer edition.
"""

import hashlib
import json
from pathlib import Path

from nbformat import NotebookNode

from .. import files
from ..practice.progress import FOLDER
from . import book


def init(folder: Path) -> dict[str, str]:
    """Write or update the copy in `folder`, and return what was done with each notebook."""
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    record = folder / FOLDER / "editions.json"
    handed_out, done = _read_record(record), {}
    before = dict(handed_out)
    for source in book.notebooks():
        notebook, name = book.without_outputs(book.read(source)), source.name
        edition, theirs = _digest(notebook), _digest_of_file(folder / name)
        if theirs == edition:
            done[name], handed_out[name] = "up to date", edition
        elif theirs is None or theirs == handed_out.get(name):
            book.write(notebook, folder / name)
            done[name], handed_out[name] = "written" if theirs is None else "updated", edition
        elif handed_out.get(name, edition) == edition:
            done[name] = "kept, with your edits"
        else:
            done[name] = "kept, with your edits (rename it to get the newer edition too)"
    if handed_out != before:
        files.write_text(json.dumps({"version": 1, "notebooks": handed_out}, indent=1), record)
    return done


def _read_record(record: Path) -> dict[str, str]:
    """With no record, every notebook that differs from the book's counts as edited."""
    try:
        return dict(json.loads(record.read_bytes())["notebooks"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _digest(notebook: NotebookNode) -> str:
    """Of what a learner can type. Running a notebook is not editing it, though JupyterLab adds an
    empty cell after the last one."""
    cells = [(cell.cell_type, cell.source) for cell in notebook.cells if cell.source]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def _digest_of_file(path: Path) -> str | None:
    if not (path.exists() or path.is_symlink()):
        return None
    try:
        return _digest(book.read(path))
    except Exception:  # nbformat raises many kinds; whatever this file is, it is the learner's
        return "unreadable"
