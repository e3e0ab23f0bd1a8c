"""Read `course.toml`. A mistake in it is refused with its line."""

import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .practice.sections import CourseError, text_of

NAME = "course.toml"
_FORM: dict[str, Any] = {  # "*" stands for any key, and [str] for a list of strings
    "title": str,
    "description": str,
    "lessons": [str],
    "reference": [str],
    "assignments": {"*": [str]},
    "folders": {"*": str},
    "slides": {"*": {"homework": [str], "discuss": [str]}},
}


class CourseFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        if not self.path.is_file():
            raise CourseError(f"{folder}: there is no {NAME} here. `torchbook new` writes one.")
        self.text = text_of(self.path)
        try:
            self.settings = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            end = f"line {len(self.text.rstrip().splitlines())}, where the file ends"
            advice = ' Strings need straight quotes: "..."' if re.search("[“”]", self.text) else ""
            words = str(error).replace("end of document", end)
            raise CourseError(f"{self.path}: {words}.{advice}") from None
        self._require_form("", self.settings, _FORM)
        if not self.settings.get("lessons"):
            raise self.error("lessons", 'expected `lessons = ["a_notebook"]`, above any [table].')

    def error(self, word: str, cause: str) -> CourseError:
        """The error for the first line that has `word`, outside comments."""
        pattern = rf"(?m)^[^#\n]*(?<!\w){re.escape(word)}(?!\w)"
        found = re.search(pattern, self.text)
        line = self.text.count("\n", 0, found.start()) + 1 if found else 1
        return CourseError(f"{self.path}, line {line}: {cause}")

    def require_among(self, word: str, known: Collection[str], cause: str) -> None:
        """`cause` completes a sentence that begins with the word."""
        if word not in known:
            close = difflib.get_close_matches(word, known, n=1)
            advice = f' Did you mean "{close[0]}"?' if close else ""
            raise self.error(word, f'"{word}" {cause}.{advice}')

    def _require_form(self, key: str, value: Any, form: Any) -> None:
        if isinstance(form, dict) and isinstance(value, dict):
            for name in value:
                if "*" not in form:
                    self.require_among(name, form, f"is not one of the keys {', '.join(form)}")
                self._require_form(name, value[name], form.get(name, form.get("*")))
        elif isinstance(form, dict):
            raise self.error(key, f"expected {key} to be a table, as in [{key}].")
        elif form is str and not isinstance(value, str):
            raise self.error(key, f"expected {key} to be a string, in quotes.")
        elif form == [str]:
            if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
                raise self.error(key, f'expected {key} to be a list, as in ["one", "two"].')
            if twice := [item for item in value if value.count(item) > 1]:
                raise self.error(key, f'{key} has "{twice[0]}" twice.')
