"""Prove an exercise: the starter fails, the solution passes, each known answer gets its verdict.

Known answers are in the lesson's `answers/ID.py` or `.cpp`. Each follows a comment: `%% right`, or
`%% wrong: NAME`, with the name of its diagnosis or a phrase of its verdict. It is whole code, or a
change to the solution: pairs of comments, `- old text` and then `+ new text`.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..lab.course import CourseError
from ..lab.practice import checking, sections
from ..lab.practice.checking import Verdict
from ..lab.practice.exercise import Exercise
from .preparing import solution_of


class Known(NamedTuple):
    status: str  # passed or wrong
    phrase: str  # or the diagnosis's name
    code: str


def answers_file(exercise: Exercise) -> Path:
    return exercise.file.parents[1] / "answers" / f"{exercise.id}{exercise.file.suffix}"


def known_answers(exercise: Exercise) -> list[Known]:
    file, found = answers_file(exercise), []
    for heading, text in sections.split(file)[1] if file.exists() else ():
        kind, _, phrase = heading.partition(":")
        if kind not in ("right", "wrong"):
            raise CourseError(f"{file}: expected `%% right` or `%% wrong`, found `%% {heading}`.")
        changes = re.findall(r"^(?:#|//) - (.*)\n(?:#|//) \+ ?(.*)", text, re.MULTILINE)
        code = exercise.solution if changes else text.strip()
        for old, new in changes:
            if old not in code:
                raise CourseError(f"{file}: an answer changes `{old}`, which the solution lacks.")
            code = code.replace(old, new)
        found.append(Known("passed" if kind == "right" else "wrong", phrase.strip(), code))
    return found


def as_submitted(exercise: Exercise, code: str) -> Any:
    """What a notebook hands to the check, after it has run `code` in a cell."""
    if exercise.language == "cpp":
        return code
    names = {"__name__": "__main__"}
    for statement in ast.parse(f"import torch\n{exercise.given}\n{code}").body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    return names[exercise.name]


def verdict_on(exercise: Exercise, code: str, hidden: str = "") -> Verdict:
    try:
        answer = as_submitted(exercise, code)
    except Exception as error:
        said = f"It does not define `{exercise.name}`. {type(error).__name__}: {error}"
        return Verdict(exercise.id, "error", said)
    return checking.judge(exercise, answer, hidden=hidden)


def faults(exercise: Exercise) -> Iterator[str]:
    """Each names the file and the cause."""
    if not (solved := verdict_on(exercise, solution_of(exercise), exercise.hidden)):
        yield f"{exercise.file}: the solution does not pass. {solved.message}"
        return
    if (begun := verdict_on(exercise, exercise.starter)).status in ("passed", "error"):
        cause = "passes the check" if begun else f"cannot be checked. {begun.message}"
        yield f"{exercise.file}: the starter {cause.rstrip('.')}."
    for number, known in enumerate(known_answers(exercise), 1):
        verdict = verdict_on(exercise, known.code, exercise.hidden)
        is_told = known.phrase in verdict.diagnoses or known.phrase in verdict.message
        if verdict.status != known.status or not is_told:
            wanted = known.status + (f', with "{known.phrase}"' if known.phrase else "")
            found = f"{verdict.status}. {'' if verdict else verdict.message}"
            names = "".join(f"\nIts diagnosis is named {name}." for name in verdict.diagnoses)
            place = f"{answers_file(exercise)}: answer {number}"
            yield f"{place} should be {wanted}, but is {found}{names}"
