"""The part of marking that runs inside the learner's kernel, for `check` and for nbgrader."""

import io
import json
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from IPython import get_ipython

import torchbook

from .. import learning, lessons
from ..cpp import cells
from ..practice import checking
from ..practice.checking import Verdict

_offered: dict[str, Any] = {}  # what the cell just run passed to `tb.check`


def prepare() -> None:
    """Have `tb.check` only note the answer, so that a cell's definitions outlive a bad answer."""

    def note(id: str, answer: Any) -> Verdict:
        _offered[id] = answer
        return Verdict(id, "passed", "")

    torchbook.check = learning.check = note
    shell = get_ipython()
    shell.ask_exit = sys.exit  # `exit()` would end the kernel a moment later, in another cell
    shell.run_line_magic("load_ext", "torchbook")


def judge(id: str, source: str | None, raised: str, result: str) -> None:
    """Write to the file `result` the verdict on C++ `source`, or else on the Python cell just run,
    which may have `raised` an exception."""
    exercise, names = lessons.exercise(id), get_ipython().user_ns
    if source is not None:
        cells.keep(id, source)
        verdict = checking.check(exercise, source, cells.FIRST_LINE)
    elif id in _offered:
        verdict = checking.check(exercise, _offered.pop(id))
    elif raised:
        verdict = Verdict(id, "error", f"The cell {raised}")
    elif exercise.name in names:
        verdict = checking.check(exercise, names[exercise.name])
    else:
        verdict = Verdict(id, "error", f"The cell does not define `{exercise.name}`.")
    Path(result).write_text(json.dumps([verdict.status, verdict.message]))


def require_pass(id: str, answer: Any = None) -> None:
    """An nbgrader test: raise unless the answer passes. A C++ answer is found by its id."""
    exercise = lessons.exercise(id)
    with redirect_stderr(io.StringIO()):  # nbgrader gives no marks to a cell that warns
        if exercise.language == "cpp":
            verdict = checking.check(exercise, cells.resolve([id])[0].text, cells.FIRST_LINE)
        else:
            verdict = checking.check(exercise, answer)
    if not verdict:
        raise AssertionError(f"{id}, {verdict.status}: {verdict.message}")
