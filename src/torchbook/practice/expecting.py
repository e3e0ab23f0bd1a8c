"""Steps that the checks of several lessons take."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from .exercise import Wrong, require


@contextmanager
def explaining(mistakes: Mapping[str, str], *kinds: type[Exception]) -> Iterator[None]:
    """Turn an error of one of these kinds, if it says one of these phrases, into its diagnosis."""
    try:
        yield
    except kinds as error:
        for phrase, mistake in mistakes.items():
            if phrase in str(error):
                raise Wrong(mistake) from None
        raise


def tensor_of(
    result: Any, shape: tuple[int, ...], source: str = "Your function", given: str = ""
) -> Tensor:
    """`result`, if it is a tensor of this shape. `given` describes the input that led to it."""
    require(result is not None, f"{source} returned `None`. Is a `return` missing?")
    require(isinstance(result, Tensor), f"Expected a tensor, but got a {type(result).__name__}.")
    require(
        result.shape == shape,
        f"Expected a result of shape {tuple(shape)}{given}, but it has shape "
        f"{tuple(result.shape)}.",
    )
    return result
