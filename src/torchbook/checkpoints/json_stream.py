"""A cursor over JSON text that holds only a window of the file.

The standard library does the parsing, a piece at a time. Unlike the streaming parsers on offer, it
accepts the bare NaN and Infinity that `json.dump` writes, and integers of any size.
"""

import codecs
import json
import re
from typing import Any, BinaryIO

from .common import Unusable, damaged, too_deep

WINDOW_BYTES = 1 << 18
_MARGIN = 16  # a number or a word that ends this near the window's edge may go on beyond it
_SPACE = re.compile(r"[ \t\r\n]*")
_SCALARS_AND_COMMA = re.compile(r"[^\[\]{}]*,")
_DECODER = json.JSONDecoder(parse_constant=str)  # bare NaN reads as "NaN" does


class JsonStream:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.decoder = codecs.getincrementaldecoder(json.detect_encoding(file.read(4)))()
        file.seek(0)
        self.text = ""
        self.at = 0
        self.lines_behind = 0
        self.ended = False

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end of the file."""
        while True:
            if space := _SPACE.match(self.text, self.at):
                self.at = space.end()
            if self.at < len(self.text) or self.ended:
                return self.text[self.at : self.at + 1]
            self._slide()

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.at += found
        return found

    def expect(self, character: str) -> None:
        if not self.take(character):
            raise self.unexpected(repr(character))

    def value(self) -> Any:
        """One whole value, which the caller expects to be small."""
        self.peek()
        while True:
            edge = len(self.text) - _MARGIN
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if self.ended or (error.pos < edge and not error.msg.startswith("Unterminated")):
                    self.at = error.pos
                    raise self._invalid(error.msg.lower().removesuffix(" at")) from None
            except RecursionError:
                raise too_deep("the JSON") from None
            except ValueError:
                raise self._invalid("a number has too many digits") from None
            else:
                if self.ended or end < edge:
                    self.at = end
                    return value
            self._slide()

    def scalars(self) -> list[Any]:
        """The next items of a list, as many as the window holds, and at least one."""
        self.peek()
        if run := _SCALARS_AND_COMMA.match(self.text, self.at):
            try:
                if values := _DECODER.decode(f"[{run[0][:-1]}]"):
                    self.at = run.end() - 1
                    return values
            except json.JSONDecodeError as error:
                self.at += error.pos - 1
                raise self._invalid(error.msg.lower().removesuffix(" at")) from None
            except ValueError:
                raise self._invalid("a number has too many digits") from None
        return [self.value()]

    def unexpected(self, wanted: str) -> Unusable:
        return self._invalid(f"expected {wanted}")

    def _invalid(self, problem: str) -> Unusable:
        line = 1 + self.lines_behind + self.text.count("\n", 0, self.at)
        rest = self.text[self.at : self.at + 20]
        found = repr(rest) if rest else "the end of the file"
        return damaged("JSON", f"line {line}: {problem}, found {found}")

    def _slide(self) -> None:
        """Drop what has been read. The rest at least doubles, which keeps retries linear."""
        self.lines_behind += self.text.count("\n", 0, self.at)
        rest = self.text[self.at :]
        data = self.file.read(max(WINDOW_BYTES, len(rest)))
        self.ended = not data
        try:
            self.text, self.at = rest + self.decoder.decode(data, self.ended), 0
        except UnicodeDecodeError as error:
            raise Unusable(
                f"the JSON is not valid {error.encoding.upper()} ({error.reason}). Save it again "
                "as UTF-8."
            ) from None
