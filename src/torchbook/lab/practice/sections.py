"""Read the file of an exercise or a prediction: code and prose, under `%% name` comments."""

import re
from pathlib import Path


def read(file: Path) -> dict[str, str]:
    """The text of each section, by its name."""
    _, *rest = re.split(r"^(?:#|//) %% (\w+)\n", file.read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(rest[::2], map(str.strip, rest[1::2]), strict=True))


def prose(section: str) -> str:
    """A section of comment lines, as one line."""
    return re.sub(r"(?:^|\n)(?:#|//) +", " ", section).strip()


def items(section: str) -> list[str]:
    """A section of comment lines that is a list, in which each item starts with `-`."""
    return [prose(item) for item in re.split(r"(?:^|\n)(?:#|//) - ", section)[1:]]


def id_of(file: Path) -> str:
    """`windows`, for `1_windows.py`. The number gives the place in the lesson."""
    return file.stem.partition("_")[2]
