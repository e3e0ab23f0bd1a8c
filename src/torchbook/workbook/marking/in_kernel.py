"""The part of marking that runs inside the learner's kernel."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from IPython import get_ipython

from ...lab import course
from ...lab.cpp import cells
from ...lab.practice import attempts, checking
from ...lab.practice.checking import Verdict
from ...lab.practice.exercise import Exercise

_offered: dict[str, list[Any]] = {}  # what the cell just run passed to `tb.check`


def prepare(folder: str) -> None:
    """Have `tb.check` only note the answer, so that a cell's definitions outlive a bad answer."""

    def note(exercise: Exercise, answer: Any) -> Verdict:
        _offered.setdefault(exercise.id, []).append(answer)
        return Verdict(exercise.id, "passed", "")

    attempts.hook = note
    course.use(Path(folder))
    # The learner's own modules come last, so that none stands in for a package.
    del os.environ["PYTHONSAFEPATH"]
    sys.path.append(os.getcwd())
    shell = get_ipython()
    shell.ask_exit = sys.exit  # `exit()` would end the kernel a moment later, in another cell
    shell.run_line_magic("load_ext", "torchbook")


def judge(id: str, source: str | None, hidden: str, raised: str, result: str) -> None:
    """Write to the file `result` the verdict on C++ `source`, or else on the Python cell just run,
    which may have `raised` an exception."""
    exercise, names = course.exercise(id), get_ipython().user_ns
    if source is not None:
        cells.keep(id, source)
        verdict = checking.check(exercise, source, cells.FIRST_LINE, hidden)
    elif id in _offered:
        for answer in _offered.pop(id):
            if verdict := checking.check(exercise, answer, hidden=hidden):
                break
    elif raised:
        error = getattr(sys, "last_value", None)  # where IPython keeps a cell's exception
        missing = str(error) if isinstance(error, NameError | FileNotFoundError) else None
        verdict = Verdict(id, "error", f"The cell {raised}", missing=missing)
    elif exercise.name in names:
        verdict = checking.check(exercise, names[exercise.name], hidden=hidden)
    else:
        verdict = Verdict(id, "error", f"The cell does not define `{exercise.name}`.")
    told = [verdict.status, verdict.message, verdict.missing, verdict.diagnoses]
    Path(result).write_text(json.dumps(told))
