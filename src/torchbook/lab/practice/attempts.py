"""What becomes of an answer that a learner hands to `tb.check` or to `%%cpp --check`."""

from collections.abc import Callable
from typing import Any

from . import checking, progress
from .checking import Verdict
from .exercise import Exercise

# A marker sets this. It is then called with each answer, in place of the check.
hook: Callable[[Exercise, Any], Verdict] | None = None
latest: dict[str, Any] = {}  # the last answer to each exercise in this kernel
passed: set[str] = set()  # the exercises that any answer in this kernel has passed


def submit(exercise: Exercise, answer: Any, first_line: int = 1) -> Verdict:
    if hook:
        return hook(exercise, answer)
    latest[exercise.id] = answer
    verdict = checking.check(exercise, answer, first_line)
    if verdict.passed:
        passed.add(exercise.id)
    if verdict.status != "unattempted" and not verdict.missing:
        progress.note_exercise(exercise.id, verdict.status)
    return verdict
