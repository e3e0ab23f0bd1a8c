"""A recorded notebook as the slides and the site see it."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import ascii_lowercase

from nbformat import NotebookNode

from ...lab import cell_text, course
from ...lab.display.picture import inline
from ...lab.practice import asking
from ...lab.practice.exercise import Exercise
from ...lab.practice.prediction import ERROR, Prediction
from .. import book, outcomes, preparing


@dataclass(frozen=True)
class Prose:
    markdown: str


@dataclass(frozen=True)
class Output:
    text: str
    html: str | None  # None for what was printed


@dataclass(frozen=True)
class Code:
    anchor: str
    language: str  # "python" or "cpp"
    source: str
    outputs: list[Output]
    tags: list[str]


@dataclass(frozen=True)
class Task:
    anchor: str
    language: str
    exercise: Exercise
    outputs: list[Output]  # what the starter shows, without the check's verdict


@dataclass(frozen=True)
class Question:
    anchor: str
    language: str
    prediction: Prediction
    answer: str

    def options_html(self, marked: bool = False) -> str:
        items = []
        for letter, option in zip(ascii_lowercase, self.prediction.options, strict=False):
            words = option if option == ERROR else f"<code>{escape(option)}</code>"
            right = ' class="right"' if marked and option == self.answer else ""
            items.append(f"<li{right}><b>{letter}</b> {words}</li>")
        return f'<ul class="options">{"".join(items)}</ul>'

    def question_html(self) -> str:
        return f'<p class="question">{inline(self.prediction.question)}</p>'

    def answer_html(self) -> str:
        return asking.reveal(self.prediction, None, self.answer)._repr_html_()


Part = Prose | Code | Task | Question


@dataclass(frozen=True)
class Chapter:
    name: str  # the notebook's file name, without the suffix
    title: str
    parts: list[Part]


def read(path: Path) -> Chapter:
    cells = [cell for cell in preparing.for_readers(path).cells if cell.source.strip()]
    title = re.match(r"# (.+)", cells[0].source) if cells else None
    if title is None:
        raise book.WorkbookError(f"{path}: expected it to open with a title, as in `# 7. Title`")
    return Chapter(path.stem, title[1], [_part(cell) for cell in cells])


def _part(cell: NotebookNode) -> Part:
    if cell.cell_type != "code":
        return Prose(cell.source)
    if id := cell_text.asked_in(cell.source):
        prediction = course.prediction(id)
        language = "cpp" if prediction.file.suffix == ".cpp" else "python"
        answer = outcomes.outcome(prediction)
        return Question(f"predict-{prediction.id}", language, prediction, answer)
    language = "cpp" if cell.source.startswith("%%cpp") else "python"
    if exercise := preparing.exercise_in(cell):
        return Task(cell.id, language, exercise, list(map(_output, cell.outputs[:-1])))
    outputs, tags = list(map(_output, cell.outputs)), cell.metadata.get("tags", [])
    return Code(f"cell-{cell.id}", language, cell.source, outputs, tags)


def _output(output: NotebookNode) -> Output:
    data = output.get("data", {})
    text = output.get("text") or data.get("text/plain", "")
    image = "image/png" in data and f'<img alt="" src="data:image/png;base64,{data["image/png"]}">'
    html = data.get("text/html") or image or None
    return Output(re.sub(r"\x1b\[[\d;]*m", "", text).rstrip(), html)


def linked(html: str, notebooks: list[Path]) -> str:
    """Links to these notebooks go to their pages. One to any other file becomes its words."""
    names = "|".join(path.stem for path in notebooks)
    html = re.sub(rf'<a href="(?!\w+:|#|(?:\./)?(?:{names})\.ipynb)[^>]*>(.*?)</a>', r"\1", html)
    return re.sub(r'(<a href="[\w./-]+)\.ipynb(?:(#)(?:cell-id=)?)?', r"\1.html\2", html)
