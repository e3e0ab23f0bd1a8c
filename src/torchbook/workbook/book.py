"""The current course's notebooks, and how any notebook is read and written."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..lab import course
from ..lab.course import shipped as shipped
from ..support.files import write_text

if TYPE_CHECKING:  # nbformat takes a second to import, and `torchbook doctor` must run without it
    from nbformat import NotebookNode

METADATA = {  # the same on every machine
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


class WorkbookError(Exception):
    """Something that the user can mend. The command line prints it without a traceback."""


def notebooks() -> list[Path]:
    """The lessons, and then the notebooks for reference."""
    return course.current().notebooks


def lesson_notebooks() -> list[Path]:
    return [lesson.path for lesson in course.all_lessons()]


def name_of(source: Path) -> str:
    """The file name under which one of the course's notebooks is handed out."""
    return f"{source.stem}.ipynb"


def read(path: Path) -> NotebookNode:
    import nbformat

    return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)


def write(notebook: NotebookNode, path: Path) -> None:
    import nbformat

    write_text(nbformat.writes(notebook) + "\n", path)


def without_outputs(notebook: NotebookNode) -> NotebookNode:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    notebook.metadata.pop("widgets", None)  # their saved state is output too
    return notebook
