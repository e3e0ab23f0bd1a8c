"""Answers other than the solution, all model-labelled, from `tests/lessons/answers/`.

Each follows a comment: `%% right`, or `%% wrong: a phrase of the verdict that it must get`. It is
whole code, or a change to the solution: pairs of comments, `- old text` and then `+ new text`.
"""

import re
from pathlib import Path


def _sections(exercise):
    [file] = Path(__file__).parents[1].glob(f"notebooks/lessons/*/answers/{exercise.id}.*")
    heading = r"^(?:#|//) %% (right|wrong)(?:: (.*))?\n"
    _, *rest = re.split(heading, file.read_text("utf-8"), flags=re.MULTILINE)
    for kind, phrase, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        changes = re.findall(r"^(?:#|//) - (.*)\n(?:#|//) \+ ?(.*)", text, re.MULTILINE)
        code = exercise.solution if changes else text.strip()
        for old, new in changes:
            assert old in code, f"the solution of {exercise.id} no longer has {old!r}"
            code = code.replace(old, new)
        yield kind, phrase, code


def right_answers(exercise):
    return [code for kind, _, code in _sections(exercise) if kind == "right"]


def wrong_answers(exercise):
    """Pairs of a phrase and the code that must draw it."""
    return [(phrase, code) for kind, phrase, code in _sections(exercise) if kind == "wrong"]
