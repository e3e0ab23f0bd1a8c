"""Worker processes that can use the classes and functions of a notebook."""

from multiprocessing.context import BaseContext
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any

import cloudpickle

from .workers import context


def notebook_context() -> BaseContext:
    """Return a `multiprocessing_context` for a `DataLoader` whose data set a notebook defines.

    A pickle holds only the name of a class or a function, and a worker cannot import a notebook.
    From this call on, the code of those that the notebook defined is sent too.
    """
    ForkingPickler.reducer_override = _send_the_code  # type: ignore[attr-defined,method-assign,assignment]
    return context


def _send_the_code(pickler: ForkingPickler, value: Any) -> Any:
    if isinstance(value, type | FunctionType) and value.__module__ == "__main__":
        return cloudpickle.loads, (cloudpickle.dumps(value),)
    return NotImplemented
