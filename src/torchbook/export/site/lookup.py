"""The site's two indexes: by symptom, and by exact error message."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from ...workbook import book
from ..chapters import Chapter, Code, Prose

SYMPTOMS = Path(__file__).with_name("symptoms.toml")
_OPENING = re.compile(r"[\w.]*(?:Error|Exception|Warning): ")
_HEADING = re.compile(r"^#{1,6} (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    text: str
    chapter: Chapter
    heading: str  # the one under which it stands
    anchor: str

    @property
    def href(self) -> str:
        return f"notebooks/{self.chapter.name}.html#{self.anchor}"


def errors(chapter: Chapter) -> list[Entry]:
    """Each error or warning that a cell printed, at the first cell that printed it."""
    found: dict[str, Entry] = {}
    heading = chapter.title
    for part in chapter.parts:
        if isinstance(part, Prose):
            heading = [heading, *headings(part)][-1]
        elif isinstance(part, Code):
            for output in part.outputs:
                for message in _messages(output.text) if output.html is None else ():
                    found.setdefault(message, Entry(message, chapter, heading, part.anchor))
    return list(found.values())


def _messages(printed: str) -> list[str]:
    """A message goes on for as long as its lines are indented."""
    pieces = re.split(r"\n(?=\S)", printed)
    return [piece.rstrip() for piece in pieces if _OPENING.match(piece)]


def symptoms(chapter: Chapter) -> list[Entry]:
    places: dict[str, tuple[str, str]] = {}
    heading = chapter.title
    for part in chapter.parts:
        if isinstance(part, Prose):
            for heading in headings(part):
                title = re.sub(r"^Part \d+: ", "", heading)
                places.setdefault(title, (heading, heading_anchor(heading)))
        elif not isinstance(part, Code):
            places[part.anchor] = heading, part.anchor
    entries = []
    for symptom, at in tomllib.loads(SYMPTOMS.read_text("utf-8")).get(chapter.name, {}).items():
        if at not in places:
            raise book.WorkbookError(
                f"{SYMPTOMS}: {chapter.name} has no heading, exercise or prediction {at!r}. "
                f"Give the entry {symptom!r} its new place."
            )
        entries.append(Entry(symptom, chapter, *places[at]))
    return entries


def headings(prose: Prose) -> list[str]:
    return _HEADING.findall(re.sub(r"^```.*?^```", "", prose.markdown, flags=re.M | re.S))


def heading_anchor(heading: str) -> str:
    """The id that Sphinx gives to a section."""
    from docutils.nodes import make_id

    return make_id(heading.replace("`", ""))
