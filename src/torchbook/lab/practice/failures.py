"""A failure that a lesson means to show, as ordinary output."""

import re
from types import TracebackType


class fails:
    """Print the error that the block raises. It is an error if the block raises none.

        with tb.fails(RuntimeError, "view size is not compatible"):
            x.t().view(-1)

    `saying` must be part of the message. Only its first `lines` lines are printed, if given.
    """

    def __init__(
        self, kind: type[Exception] = Exception, saying: str = "", lines: int | None = None
    ) -> None:
        self.kind, self.saying, self.lines = kind, saying, lines

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, stack: TracebackType | None
    ) -> bool:
        if error is None:
            raise AssertionError(f"expected this to raise {self.kind.__name__}, but it succeeded")
        if not (isinstance(error, self.kind) and self.saying in str(error)):
            return False
        plain = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # torch sets some words in bold
        message = "\n".join(plain.strip().splitlines()[: self.lines])
        print(f"{type(error).__name__}: {message}")
        return True
