"""What a deck takes from the lesson's parts, and from its plan in the teaching guide."""

import re
from dataclasses import replace

from ... import book
from ..chapters import Chapter, Code, Part, Prose, Task

_IMPORTS = r"(?m)^(from \S+ import \([^)]*\)|(from|import|%load_ext|# Set-up)\b.*)\n*"


def for_class(chapter: Chapter) -> tuple[list[Part], set[str]]:
    """The core parts, the discussion and then the rest; and the ids of the homework."""
    core: list[Part] = []
    further: list[Part] = []
    current = core
    for part in chapter.parts:
        if isinstance(part, Prose):
            for text in re.split(r"^(?=## )", part.markdown, flags=re.M):
                if text.startswith("## "):
                    current = further if re.match(r".*\s+\*Going further", text) else core
                current.append(Prose(text))
        elif not isinstance(part, Code) or not book.is_set_up(part.source) or chapter.name < "01":
            current.append(part)  # lesson 0 explains its set-up cell
        elif re.search(r"^(def |class |[\w, ]+ = )", part.source, re.M):
            current.append(replace(part, source=re.sub(_IMPORTS, "", part.source).strip()))
    if questions := _column(chapter, "discuss"):
        core.append(Prose("\n\n".join(["## Discuss", *questions])))
    homework = set(re.findall(r"`(\w+)`", " ".join(_column(chapter, "homework"))))
    return core + further, homework | {p.exercise.id for p in further if isinstance(p, Task)}


def _column(chapter: Chapter, header: str) -> list[str]:
    """The cells under `header` in the tables of the guide's section on this lesson."""
    guide = (book.shipped("docs") / "teaching.md").read_text("utf-8")
    section = re.search(rf"(?sm)^## [^\n]*{re.escape(chapter.name)}\.ipynb.*?(?=^## |\Z)", guide)
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", section[0] if section else "", re.M):
        head, *rows = (re.split(r" *(?<!\\)\| *", row) for row in table.splitlines())
        if header in head:
            found += [row[head.index(header)] for row in rows[1:]]
    return found
