"""The book's own notebooks, and how any notebook is read and written."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..files import write_text

_PACKAGE = Path(__file__).parent.parent


class WorkbookError(Exception):
    """Something that the user can mend. The command line prints it without a traceback."""


def shipped(name: str) -> Path:
    """The folder `notebooks` or `docs`: inside the package in a wheel, beside `src` in a clone."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent.parent / name


def notebooks() -> list[Path]:
    return sorted(shipped("notebooks").glob("*.ipynb"))


def read(path: Path) -> NotebookNode:
    return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)


def write(notebook: NotebookNode, path: Path) -> None:
    write_text(nbformat.writes(notebook) + "\n", path)


def without_outputs(notebook: NotebookNode) -> NotebookNode:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
