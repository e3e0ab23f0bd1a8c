"""Recognize an untouched starter, so as not to scold someone who has not begun.

This only ever turns "wrong" into "not tried". Whether an answer passes depends on what it does.
"""

import ast
import re
from types import CodeType, FunctionType
from typing import Any

from .exercise import Exercise


def is_starter(exercise: Exercise, answer: Any) -> bool:
    starter = exercise.starter
    if exercise.language == "cpp":
        return isinstance(answer, str) and _tokens(answer) in ("", _tokens(starter))
    # A change to any function or class of the starter is an attempt, not only one to the answer.
    scope = next((function.__globals__ for function in _functions(answer)), {})
    names = set(re.findall(r"^(?:def|class) (\w+)", starter, re.MULTILINE)) - {exercise.name}
    things = [answer, *map(scope.get, names)]
    theirs = {_fingerprint(f.__code__) for thing in things for f in _functions(thing)}
    # Statement by statement, as a notebook compiles them.
    pending = [compile(ast.Module([s], []), "starter", "exec") for s in ast.parse(starter).body]
    ours = set()
    while pending:
        ours.add(_fingerprint(code := pending.pop()))
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return bool(theirs) and theirs <= ours


def _functions(thing: Any) -> list[FunctionType]:
    members = vars(thing).values() if isinstance(thing, type) else [thing]
    functions = [getattr(m, "fget", getattr(m, "__wrapped__", m)) for m in members]
    return [function for function in functions if isinstance(function, FunctionType)]


def _tokens(source: str) -> str:
    return re.sub(r"//[^\n]*|\s+", "", source)


def _fingerprint(code: CodeType) -> tuple[Any, ...]:
    constants = [_fingerprint(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    return code.co_code, code.co_names, *constants
