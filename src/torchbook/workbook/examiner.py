"""What the tests of an exported nbgrader course call. Courses name this path, so it stays."""

import io
from contextlib import redirect_stderr
from typing import Any

from .. import lessons
from ..cpp import cells
from ..practice import checking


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
