"""What every notebook must be, and the ways in which nbval would check nothing."""

import configparser
import json
import re
from pathlib import Path

import nbformat
import pytest

import torchbook as tb
from torchbook.lab import course
from torchbook.workbook import book, editions

# Cells whose output nbval does not compare: notebook, a piece of the cell's source, and why.
IGNORED = {
    ("03_cross_language_serialization", "widgets.formats("): "it measures load times, live",
}
TAGS = {"setup", "shown", "exercise", "predict", "nbval-ignore-output"}
UNCHECKED_SOURCE = {
    r"^\s*!|%%(bash|sh|script|capture)\b|os\.system": "a command that fails would go unnoticed",
    r"NBVAL_|PYTEST_VALIDATE": "a marker comment turns comparison off",
    r"\binteract(ive)?\(|\bOutput\(|clear_output|display_id": "its output escapes comparison",
}
MACHINE_SPECIFIC = (
    r"0x[0-9a-f]{8,}|(?<![\w.:/-])/(home|root|tmp|work|Users|opt|usr)/|Preparing C\+\+"
)


@pytest.fixture(params=book.notebooks(), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def code_cells(path):
    return [cell for cell in book.read(path).cells if cell.cell_type == "code"]


@pytest.fixture
def lesson(path):
    found = [lesson for lesson in course.all_lessons() if lesson.notebook == path.stem]
    return found[0] if found else course.Lesson(path.stem, path, path.parent, {}, {}, [], [])


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


def test_the_course_lists_every_notebook_and_every_folder():
    assert sorted(course.BOOK.glob("*.ipynb")) == sorted(book.notebooks())
    folders = {file.parents[1] for file in course.BOOK.glob("lessons/*/exercises/[0-9]*")}
    assert folders == {lesson.folder for lesson in course.all_lessons()}


def test_its_edition_was_stamped_when_it_last_changed(path):
    notebook = book.read(path)
    assert notebook.metadata.torchbook == editions.stamp(notebook), "run `make record`"


def test_it_was_run_once_from_top_to_bottom(path, code_cells):
    nbformat.validate(book.read(path))
    assert [cell.execution_count for cell in code_cells] == list(range(1, len(code_cells) + 1))


def test_no_cell_escapes_comparison(code_cells):
    for cell in code_cells:
        if not cell.source.startswith("%%cpp"):
            for pattern, why in UNCHECKED_SOURCE.items():
                assert not re.search(pattern, cell.source, re.MULTILINE), (why, cell.source)
            assert not cell.source.rstrip().endswith(";"), "nbval sees what a semicolon hides"
        assert "NBVAL_" not in cell.source
        assert set(cell.metadata.get("tags", [])) <= TAGS
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr", cell.source
            assert "image/png" not in output.get("data", {}), "nbval does not compare a PNG"


def test_ignored_outputs_have_reasons(path, code_cells):
    allowed = [piece for notebook, piece in IGNORED if notebook == path.stem]
    ignored = tagged(code_cells, "nbval-ignore-output")
    assert len(ignored) == len(allowed)
    assert all(piece in cell.source for piece, cell in zip(allowed, ignored, strict=True))
    sanitized = configparser.ConfigParser()
    sanitized.read(Path(__file__).with_name("sanitize.cfg"))
    assert sanitized.sections() == ["plots"]


def test_recorded_output_holds_nothing_of_one_machine(code_cells):
    for cell in code_cells:
        assert not re.search(MACHINE_SPECIFIC, json.dumps(cell.outputs)), cell.source


def test_exercise_cells_hold_their_starters_and_reveal_nothing(code_cells, lesson):
    cells, exercises = tagged(code_cells, "exercise"), lesson.exercises.values()
    assert {cell.id: cell.source for cell in cells} == {
        f"exercise-{exercise.id}": exercise.cell(exercise.starter) for exercise in exercises
    }
    assert [cell.id for cell in cells] == [f"exercise-{id}" for id in lesson.exercises]
    for cell in cells:
        assert cell.outputs[-1].data["text/plain"].startswith("Not tried")
    for cell in code_cells:
        assert not re.search(r"tb\.(solution|hint)\(", cell.source)
        assert not any(exercise.solution in cell.source for exercise in exercises)


def test_every_prediction_is_asked_once(code_cells, lesson):
    asked = sorted(cell.source for cell in tagged(code_cells, "predict"))
    assert asked == sorted(f'tb.predict("{id}")' for id in lesson.predictions)


def prose(path):
    return "\n".join(cell.source for cell in book.read(path).cells if cell.cell_type == "markdown")


def test_links_lead_to_a_notebook_and_a_heading_in_it(path):
    links = re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(path))
    assert links
    for name, anchor in links:
        headings = re.findall(r"^#+ (.*)", prose(path.with_name(name) if name else path), re.M)
        assert anchor in ["", *(text.replace("`", "").replace(" ", "-") for text in headings)]


def test_a_links_words_say_where_it_leads(path):
    """VS Code and Colab find no heading by its anchor, and Colab finds no other notebook."""
    links = re.findall(r"\[([^\[\]]+)\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(path))
    for words, name, anchor in links:
        if name:
            number, title = re.fullmatch(r"(?:0?(\d+)_)?(\w+)\.ipynb", name).groups()
            assert re.search(rf"lesson {number}\b|^{number}\. |{title}", words, re.I), words
        if anchor and words.replace(" ", "-") != anchor:
            part = None
            for heading in re.findall(r"^#+ (.*)", prose(path.with_name(name or path.name)), re.M):
                part = heading.partition(":")[0] if heading.startswith("Part ") else part
                if heading.replace("`", "").replace(" ", "-") == anchor:
                    break
            assert re.search(rf"\b{part}\b", words, re.I), (words, anchor)


def test_progress_names_the_part_of_each_exercise(path, workbook):
    """VS Code finds no cell by its id."""
    shown, part = tb.progress().text, ""
    for cell in book.read(path).cells:
        if cell.id.startswith("setup-") and cell.id != "setup-0":
            part = f" (part {cell.id.removeprefix('setup-')})"
        if cell.id.startswith("exercise-"):
            assert f" {cell.id.removeprefix('exercise-')}{part}" in shown
