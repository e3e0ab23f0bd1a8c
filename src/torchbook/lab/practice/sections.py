"""Read the file of an exercise or a prediction: code and prose, under `%% name` comments."""

import re
from collections.abc import Collection
from pathlib import Path

_HEADING = re.compile(r"^[ \t]*(?:#|//)[ \t]*%%[ \t]*(.*?)[ \t]*$\n?", re.MULTILINE)


class CourseError(Exception):
    """An author's mistake. The message names the file and the cause."""

    def _render_traceback_(self) -> list[str]:
        return [f"This course has a fault, for its author to mend. {self}"]


def text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CourseError(f"{file}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def split(file: Path) -> tuple[str, list[tuple[str, str]]]:
    """What stands above the first heading, and then each heading with the text under it."""
    opening, *rest = _HEADING.split(text_of(file))
    return opening, list(zip(rest[::2], rest[1::2], strict=True))


def read(file: Path, known: Collection[str]) -> dict[str, str]:
    """The text of each section, by its name."""
    found = {}
    for name, text in split(file)[1]:
        if name not in known:
            raise CourseError(f"{file}: `%% {name}` is not one of the sections {', '.join(known)}.")
        if name in found:
            raise CourseError(f"{file}: it has two sections `%% {name}`. Join them.")
        found[name] = text.strip()
    return found


def require(file: Path, found: dict[str, str], *names: str) -> None:
    for name in names:
        if not found.get(name):
            raise CourseError(f"{file}: the section `%% {name}` is missing or empty.")


def prose(section: str) -> str:
    """A section of comment lines, as one line."""
    return " ".join(re.sub(r"(?m)^(?:#|//)", "", section).split())


def items(section: str) -> list[str]:
    """A section of comment lines that is a list, in which each item starts with `-`."""
    return [item for text in re.split(r"(?m)^(?:#|//) ?- ", section) if (item := prose(text))]


def id_of(file: Path) -> str:
    """`windows`, for `1_windows.py`. The number gives the place in the lesson."""
    if not (found := re.fullmatch(r"\d+_(\w{1,50})", file.stem, re.ASCII)):
        raise CourseError(
            f"{file}: expected a name such as 1_my_id{file.suffix}: a place, and then an id of "
            "up to 50 letters a to z, digits and underscores."
        )
    return found[1]
