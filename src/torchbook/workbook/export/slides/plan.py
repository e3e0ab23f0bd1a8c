"""What a deck takes from the lesson's parts, and from its plan in `course.toml`."""

import re
from dataclasses import replace

from ....lab import course
from ....lab.cell_text import is_set_up
from ..chapters import Chapter, Code, Part, Prose, Task

_IMPORTS = r"(?m)^(from \S+ import \([^)]*\)|(from|import|%load_ext|# Set-up)\b.*)\n*"


def for_class(chapter: Chapter) -> tuple[list[Part], set[str]]:
    """The core parts, the discussion and then the rest; and the ids of the homework."""
    core: list[Part] = []
    further: list[Part] = []
    current = core
    [lesson] = (lesson for lesson in course.all_lessons() if lesson.notebook == chapter.name)
    for part in chapter.parts:
        if isinstance(part, Prose):
            for text in re.split(r"^(?=## )", part.markdown, flags=re.M):
                if text.startswith("## "):
                    current = further if re.match(r".*\s+\*Going further", text) else core
                current.append(Prose(text))
        elif not isinstance(part, Code) or not is_set_up(part.source) or "shown" in part.tags:
            current.append(part)
        elif re.search(r"^(def |class |[\w, ]+ = )", part.source, re.M):
            current.append(replace(part, source=re.sub(_IMPORTS, "", part.source).strip()))
    if lesson.discuss:
        core.append(Prose("\n\n".join(["## Discuss", *lesson.discuss])))
    later = {part.exercise.id for part in further if isinstance(part, Task)}
    marked = {id for id, exercise in lesson.exercises.items() if exercise.is_homework}
    return core + further, {*later, *marked, *lesson.homework}
