"""Answers other than the solution, all model-labelled, from `tests/lessons/answers/`.

Each follows a comment: `%% right`, or `%% wrong: a phrase of the verdict that it must get`.
"""

import re
from pathlib import Path


def _sections(exercise):
    file = Path(__file__).parent / "lessons" / "answers" / f"{exercise.id}.{exercise.language}"
    heading = r"^(?:#|//) %% (right|wrong)(?:: (.*))?\n"
    _, *rest = re.split(heading, file.read_text("utf-8"), flags=re.MULTILINE)
    return zip(rest[::3], rest[1::3], map(str.strip, rest[2::3]), strict=True)


def right_answers(exercise):
    return [code for kind, _, code in _sections(exercise) if kind == "right"]


def wrong_answers(exercise):
    """Pairs of a phrase and the code that must draw it."""
    return [(phrase, code) for kind, phrase, code in _sections(exercise) if kind == "wrong"]
