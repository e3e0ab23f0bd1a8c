"""What the tests of an exported nbgrader course call. Courses name this path, so it stays."""

import io
from contextlib import redirect_stderr
from typing import Any

from IPython import get_ipython

from ..lab import course
from ..lab.cpp.cells import FIRST_LINE
from ..lab.practice import attempts, checking
from ..lab.practice.exercise import Exercise


def require_pass(id: str, answer: Any = None) -> None:
    """Raise an AssertionError, which gives the diagnosis, unless an exercise is passed.

        require_pass("halved")

    With no `answer`, any answer that was checked in this kernel counts, whatever its name.
    """
    if answer is None and id in attempts.passed:
        return
    exercise = course.exercise(id)
    with redirect_stderr(io.StringIO()):  # nbgrader gives no marks to a cell that warns
        answer = _last_answer(exercise) if answer is None else answer
        verdict = checking.check(exercise, answer, FIRST_LINE)
    if not verdict:
        raise AssertionError(f"{id}, {verdict.status}: {verdict.message}")


def _last_answer(exercise: Exercise) -> Any:
    names = get_ipython().user_ns if get_ipython() and exercise.language == "py" else {}
    return attempts.latest.get(exercise.id, names.get(exercise.name))
