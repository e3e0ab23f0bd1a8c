"""A page cut into the passages that a reader can look up, each with its errors and symptoms."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from ....lab import course
from ....lab.display.picture import inline
from ....lab.practice.sections import text_of
from ... import book
from ..chapters import Chapter, Code, Part, Prose, Question

SYMPTOMS = "symptoms.toml"
_MESSAGE = re.compile(r"^[\w.]*(?:Error|Exception|Warning)(?:$|: .*(?:\n\s.*)*)", re.MULTILINE)
_FENCE_OR_HEADING = re.compile(r"(?s:^```.*?^```)|^#{1,6} (.+)$", re.MULTILINE)


@dataclass
class Passage:
    """The text under one heading, a prediction, an exercise, or a cell that prints an error."""

    page: str  # from the site's root, without the suffix
    title: str  # the page's
    heading: str  # the one under which it stands
    anchor: str
    text: str = ""
    errors: list[str] = field(default_factory=list)
    symptoms: list[str] = field(default_factory=list)
    words: str = ""  # other ways in which people ask for it

    def html(self, label: str) -> str:
        href = escape(f"{self.page}.html#{self.anchor}")
        kind, words = ("message", escape(label)) if label in self.errors else ("", inline(label))
        steps = dict.fromkeys([self.title, self.heading])
        where = " › ".join(inline(step) for step in steps if step != label)
        return f'<li><a class="{kind}" href="{href}">{words}</a><small>{where}</small></li>'


def of(folder: str, chapter: Chapter) -> list[Passage]:
    passage = partial(Passage, f"{folder}/{chapter.name}", chapter.title)
    found: list[Passage] = []
    section = passage(chapter.title, "")
    for part in (piece for whole in chapter.parts for piece in _cut_at_headings(whole)):
        if isinstance(part, str):
            heading = re.sub(r"\[(.*?)\]\(\S*\)", r"\1", part)  # a link shows only its words
            found.append(section := passage(heading, _anchor(heading)))
        elif isinstance(part, Prose):
            section.text += part.markdown + "\n"
        elif isinstance(part, Code):
            section.text += " ".join(dict.fromkeys(re.findall(r"\w{4,}", part.source))) + "\n"
            printed = "\n".join(output.text for output in part.outputs if output.html is None)
            known = [error for earlier in found for error in earlier.errors]
            if errors := [m.rstrip() for m in _MESSAGE.findall(printed) if m.rstrip() not in known]:
                found.append(passage(section.heading, part.anchor, errors=errors))
        elif isinstance(part, Question):
            text = [part.prediction.question, part.prediction.options[part.answer]]
            found.append(passage(section.heading, part.anchor, "\n".join(text)))
        else:
            found.append(passage(section.heading, part.anchor, part.exercise.explanation))
    _add_symptoms(chapter.name, found)
    return found


def _cut_at_headings(part: Part) -> list[Part | str]:
    if not isinstance(part, Prose):
        return [part]
    pieces = _FENCE_OR_HEADING.split(part.markdown)
    return [piece if at % 2 else Prose(piece) for at, piece in enumerate(pieces) if piece]


def symptoms_in(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(folder / SYMPTOMS)) if (folder / SYMPTOMS).exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise course.CourseError(f"{folder / SYMPTOMS}: {error}") from None


def _add_symptoms(page: str, passages: list[Passage]) -> None:
    places = {re.sub(r"^part-\d+-", "", passage.anchor): passage for passage in passages}
    homes = {path.stem: path.parent for path in book.notebooks()}  # the course's, or the book's
    for place, entry in symptoms_in(homes[page]).get(page, {}).items() if page in homes else ():
        if place not in places:
            raise book.WorkbookError(
                f"{homes[page] / SYMPTOMS}: {page} has no place {place!r}. Its places are: "
                + ", ".join(places)
            )
        *labels, places[place].words = entry
        places[place].errors += filter(_MESSAGE.match, labels)
        places[place].symptoms += (label for label in labels if not _MESSAGE.match(label))


def _anchor(heading: str) -> str:
    """The id that Sphinx gives to a section."""
    from docutils.nodes import make_id

    return make_id(heading.replace("`", ""))
