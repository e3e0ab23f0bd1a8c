"""When a cell lacks something that its lesson provides, say in one line which cell to run.

A cell of the lesson, as it was handed out, is sent to the cell of its part that provides the name.
An answer or a learner's own cell is sent only to a set-up cell: any other name is likely a slip.
"""

import json
import os
from pathlib import Path
from types import TracebackType
from typing import Any

from IPython import get_ipython
from IPython.core.error import UsageError

from . import course
from .cell_text import checked_in, defined_by, is_set_up

_running = ""  # the text of the cell


def watch(shell: Any) -> None:
    """Have this IPython shell answer a missing name with `advice`, in place of a traceback."""
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
        shell.set_custom_exc((NameError, UsageError, FileNotFoundError), _show)


def advice(name: str, exercise: str = "") -> str:
    """Return a line that names the cell which provides `name`, or "" if the lesson has none.

    `name` is a Python name, `--use NAME` or a file's path. It is wanted by the running cell, or by
    the answer to `exercise`.
    """
    provider = _provider(name, [exercise] if exercise else checked_in(_running))
    if provider is None:
        return ""
    opening = provider.partition("\n")[0]
    if opening.startswith("# Set-up"):
        which = f'the cell "{opening.removeprefix("# ")}"'
    else:
        which = f"the cell above that begins `{opening}`"
    lack = f"`{name.removeprefix('--use ')}` is not there yet."
    return f"{lack} Run {which}, and then this cell again."


def _provider(name: str, exercises: list[str]) -> str | None:
    def provides(cell: str) -> bool:
        return name in defined_by(cell) or ("/" in name and name in cell)

    session = Path(os.environ.get("JPY_SESSION_NAME", "")).name  # Jupyter's name for the notebook
    notebooks = course.current().notebooks
    named = [path for path in notebooks if f"{path.stem}.ipynb" == session]
    for cells in map(_code_cells, named or notebooks):
        for at, cell in enumerate(cells):
            is_answer = bool(set(checked_in(cell)) & set(exercises))
            if is_answer or (cell == _running and (named or not session)):
                start = max((i for i in range(at) if is_set_up(cells[i])), default=0)
                above = [cells[start], *([] if is_answer else reversed(cells[start:at]))]
                # A set-up cell can also define C++, through a call in Python.
                otherwise = cells[start] if name.startswith("--use ") and not is_answer else None
                return next(filter(provides, above), otherwise)
        if named:
            return next((cell for cell in cells if is_set_up(cell) and provides(cell)), None)
    return None


def _code_cells(path: Path) -> list[str]:
    cells = json.loads(path.read_bytes())["cells"]
    return ["".join(cell["source"]).strip() for cell in cells if cell["cell_type"] == "code"]


def _before_cell(info: Any) -> None:
    global _running
    _running = info.raw_cell.strip()
    # Every part loads the extension, and IPython would complain from the second time on.
    get_ipython().extension_manager.loaded.discard("torchbook")


def _show(shell: Any, kind: type, error: Any, stack: TracebackType, tb_offset: Any = None) -> None:
    cause = error.__cause__ if isinstance(error, UsageError) else error
    name = getattr(cause, "name", None) or getattr(cause, "filename", None)
    try:
        line = advice(str(name)) if name else ""
    except (course.CourseError, ValueError):  # the reader's error matters more than the course's
        line = ""
    if line:
        kind, error = type(cause), cause
        error._render_traceback_ = lambda: [line]
    shell.showtraceback((kind, error, stack), tb_offset=tb_offset, running_compiled_code=True)
