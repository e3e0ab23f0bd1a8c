"""A mistyped call gets one helpful line in a notebook, and no traceback.

The exception is still raised, with its own type, so a program catches it as usual.
"""

import functools
import inspect
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Error = TypeVar("Error", bound=Exception)


def brief(error: Error, advice: str = "") -> Error:
    """Return `error`, which IPython will now show as its message and `advice` alone."""
    line = f"\x1b[31m{type(error).__name__}\x1b[0m: {error}{advice}"
    vars(error)["_render_traceback_"] = functools.partial(list, [line])  # which can be pickled
    return error


def with_brief_errors(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """`function` as `tb.NAME`. An error from the caller's own code keeps its traceback."""

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except (TypeError, ValueError) as error:
            _, *frames = traceback.extract_tb(error.__traceback__)
            if not frames:  # the arguments do not fit the signature
                brief(error, f". Call it as `tb.{name}({_parameters(function)})`.")
            elif all(Path(__file__).parents[1] in Path(frame.filename).parents for frame in frames):
                brief(error)
            raise

    call.__module__, call.__qualname__ = "torchbook", name  # where pickle looks for it
    return call


def _parameters(function: Callable[..., Any]) -> str:
    forms = {"VAR_POSITIONAL": "*{0}", "KEYWORD_ONLY": "{0}=...", "VAR_KEYWORD": "x=x, y=y"}
    parameters = inspect.signature(function).parameters.values()
    return ", ".join(forms.get(each.kind.name, "{0}").format(each.name) for each in parameters)
