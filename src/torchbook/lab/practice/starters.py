"""Recognize an untouched starter, so as not to scold someone who has not begun.

This only ever turns "wrong" into "not tried". Whether an answer passes depends on what it does.
"""

import ast
import re
from types import CodeType
from typing import Any

from .exercise import Exercise


def is_starter(exercise: Exercise, answer: Any) -> bool:
    starter = exercise.starter
    if exercise.language == "cpp":
        return isinstance(answer, str) and _tokens(answer) in ("", _tokens(starter))
    members = vars(answer).values() if isinstance(answer, type) else [answer]
    functions = [getattr(m, "fget", getattr(m, "__wrapped__", m)) for m in members]
    theirs = {_fingerprint(f.__code__) for f in functions if hasattr(f, "__code__")}
    # Statement by statement, as a notebook compiles them.
    pending = [compile(ast.Module([s], []), "starter", "exec") for s in ast.parse(starter).body]
    ours = set()
    while pending:
        ours.add(_fingerprint(code := pending.pop()))
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return bool(theirs) and theirs <= ours


def _tokens(source: str) -> str:
    return re.sub(r"//[^\n]*|\s+", "", source)


def _fingerprint(code: CodeType) -> tuple[Any, ...]:
    constants = [_fingerprint(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    return code.co_code, code.co_names, *constants
