"""The book's own notebooks, and how any notebook is read and written."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..support.files import write_text

if TYPE_CHECKING:  # nbformat takes a second to import, and every kernel imports this module
    from nbformat import NotebookNode

_PACKAGE = Path(__file__).parent.parent


class WorkbookError(Exception):
    """Something that the user can mend. The command line prints it without a traceback."""


def shipped(name: str) -> Path:
    """The folder `notebooks` or `docs`: inside the package in a wheel, beside `src` in a clone."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent.parent / name


def notebooks() -> list[Path]:
    """The lessons, and then the recipes."""
    return sorted(shipped("notebooks").glob("*.ipynb"))


def lesson_notebooks() -> list[Path]:
    return [path for path in notebooks() if path.name[0].isdigit()]


def read(path: Path) -> NotebookNode:
    import nbformat

    return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)


def write(notebook: NotebookNode, path: Path) -> None:
    import nbformat

    write_text(nbformat.writes(notebook) + "\n", path)


def is_set_up(source: str) -> bool:
    """Whether this is the code that opens a part, with the imports and definitions it needs."""
    return "%load_ext torchbook" in source


def without_outputs(notebook: NotebookNode) -> NotebookNode:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
