"""When a cell lacks something that its lesson provides, say in one line which cell to run."""

import json
import os
import re
import symtable
import warnings
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple

from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.core.inputtransformer2 import TransformerManager

from . import book


class _Cell(NamedTuple):
    id: str | None
    source: str


_ran: list[_Cell] = []  # each cell that was run in this kernel


def watch(shell: Any) -> None:
    """Have this IPython shell answer a missing name with `advice`, in place of a traceback."""
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
        shell.set_custom_exc((NameError, UsageError, FileNotFoundError), _show)


def advice(name: str, exercise: str = "") -> str:
    """Return a line that names the cell which provides `name`, or "" if the lesson has none.

    `name` is a Python name, `--use NAME` or a path in `scratch/`. It is wanted by the running
    cell, or by the answer to `exercise`.
    """
    ran = [_Cell(f"exercise-{exercise}", "")] if exercise else _ran
    original, candidates = _candidates(ran)
    provider = next((cell for cell in candidates if _provides(cell, name)), None)
    if provider is None and candidates and name.startswith("--use ") and f"{name} " in original:
        provider = candidates[0]  # the set-up, which can define C++ through a Python call
    if provider is None:
        return ""
    opening = provider.source.partition("\n")[0]
    if opening.startswith("# Set-up"):
        which = f'the cell "{opening.removeprefix("# ")}"'
    else:
        which = f"the cell above that begins `{opening}`"
    lack = f"`{name.removeprefix('--use ')}` is not there yet."
    return f"{lack} Run {which}, and then this cell again."


def defined_by(source: str) -> set[str]:
    """The names that a code cell binds. A C++ definition is given as `--use NAME`."""
    line, _, body = source.lstrip().partition("\n")
    if line.startswith("%%cpp"):
        kept = re.findall(r"\s--(?:define|check)[ =]+(\w+)", line)
        return {*re.findall(r"\s(?:-o|--output)[ =]*(\w+)", line), *(f"--use {k}" for k in kept)}
    try:
        with warnings.catch_warnings(action="ignore"):
            python = TransformerManager().transform_cell(body if line[:2] == "%%" else source)
            symbols = symtable.symtable(python, "cell", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _provides(cell: _Cell, name: str) -> bool:
    return name in cell.source if name.startswith("scratch/") else name in defined_by(cell.source)


def _candidates(ran: list[_Cell]) -> tuple[str, list[_Cell]]:
    """The book's text of the last of `ran`, on one line, and the cells on which it may depend."""
    session = Path(os.environ.get("JPY_SESSION_NAME", "")).name  # Jupyter's name for the notebook
    paths = sorted(book.notebooks(), key=lambda path: path.name != session)
    lessons = [_code_cells(path) for path in paths]
    is_lesson = any(path.name == session for path in paths)
    for age, (id, source) in enumerate(reversed(ran)):
        for cells in lessons[:1] if is_lesson and source else lessons:
            for at, cell in enumerate(cells):
                same_id = cell.id == id and (is_lesson or not book.is_set_up(cell.source))
                if same_id or (cell.source == source and (is_lesson or not session)):
                    original = cell.source.replace("\n", " ") if age == 0 else ""
                    return original, _before(cells, at, is_running=age == 0)
    return "", [cell for cell in lessons[0] if is_lesson and book.is_set_up(cell.source)]


def _code_cells(path: Path) -> list[_Cell]:
    cells = json.loads(path.read_bytes())["cells"]
    return [_Cell(c["id"], "".join(c["source"])) for c in cells if c["cell_type"] == "code"]


def _before(cells: list[_Cell], at: int, is_running: bool) -> list[_Cell]:
    """An answer, or a cell of the learner's own, is sent only to a set-up cell: any other name
    that it lacks is more likely a slip."""
    set_ups = [index for index, cell in enumerate(cells) if book.is_set_up(cell.source)]
    start = max((index for index in set_ups if index <= at), default=0)
    if not is_running:
        return [cells[index] for index in [start, *set_ups]]
    above = cells[start:at]
    return above[:1] if str(cells[at].id).startswith("exercise-") else above[:1] + above[:0:-1]


def _before_cell(info: Any) -> None:
    _ran.append(_Cell(info.cell_id, info.raw_cell.strip()))
    # Every part loads the extension, and IPython would complain from the second time on.
    get_ipython().extension_manager.loaded.discard("torchbook")


def _show(shell: Any, kind: type, error: Any, stack: TracebackType, tb_offset: Any = None) -> None:
    cause = error.__cause__ if isinstance(error, UsageError) else error
    name = getattr(cause, "name", None) or getattr(cause, "filename", None)
    if name and (line := advice(str(name))):
        kind, error = type(cause), cause
        error._render_traceback_ = lambda: [line]
    shell.showtraceback((kind, error, stack), tb_offset=tb_offset, running_compiled_code=True)
