"""The teaching guide keeps up with the lessons. It writes each id as bold code."""

import re

import pytest

from torchbook.lab import course
from torchbook.lessons.capstone import imitation, pictures
from torchbook.workbook import book, outcomes

GUIDE = (book.shipped("docs") / "teaching.md").read_text("utf-8")
OPENING, *PARTS = re.split(r"^## \[.*\]\(\.\./notebooks/(\w+)\.ipynb\)$", GUIDE, flags=re.M)
SECTIONS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
LESSONS = {lesson.notebook: lesson for lesson in course.all_lessons()}
CAPSTONE = "06_capstone"
CLASSES = list(LESSONS)[1:]  # lesson 0 is homework


def ids(text):
    return re.findall(r"\*\*`([^`]*)`\*\*", text)


def table(name, heading):
    """The rows of the section's table that has a column with this heading."""
    for block in re.findall(r"(?:^\|.*\n)+", SECTIONS[name], flags=re.M):
        head, _, *rows = [list(map(str.strip, row.split("|")[1:-1])) for row in block.splitlines()]
        if heading in head:
            return [dict(zip(head, row, strict=True)) for row in rows]
    pytest.fail(f"{name} has no table with a column {heading!r}")


def test_there_is_a_section_for_each_lesson_in_order():
    assert PARTS[::2] == list(LESSONS)
    assert ids(OPENING) == []


@pytest.mark.parametrize("name", LESSONS)
def test_a_section_names_every_id_of_its_lesson_and_no_other(name):
    assert set(ids(SECTIONS[name])) == {*LESSONS[name].exercises, *LESSONS[name].predictions}


def parts(name):
    """Each part of the lesson, as the guide names it, with its exercises."""
    found = []
    for cell in book.read(book.shipped("notebooks") / f"{name}.ipynb").cells:
        if part := re.match(r"## Part (\d): .*\n\n\*(Core|Going further), about \d+", cell.source):
            found.append((part[1] if part[2] == "Core" else f"{part[1]}*", set()))
        elif cell.id.startswith("exercise-"):
            found[-1][1].add(cell.id.removeprefix("exercise-"))
    return found


@pytest.mark.parametrize("name", CLASSES)
def test_a_plan_has_the_lessons_parts_with_their_exercises(name):
    rows = table(name, "part")
    assert [(r["part"], set(ids(r["in class"] + r["homework"]))) for r in rows] == parts(name)


@pytest.mark.parametrize("name", CLASSES)
def test_the_slides_set_the_homework_and_ask_the_questions_of_the_guide(name):
    homework = [
        id for r in table(name, "part") if "*" not in r["part"] for id in ids(r["homework"])
    ]
    assert LESSONS[name].homework == homework
    assert LESSONS[name].discuss == [row["discuss"] for row in table(name, "discuss")]


@pytest.mark.parametrize("name", [name for name in CLASSES if LESSONS[name].predictions])
def test_each_prediction_has_a_misconception_with_a_wrong_option_and_the_right_one(name):
    rows = {ids(row["prediction"])[0]: row for row in table(name, "prediction")}
    assert rows.keys() == LESSONS[name].predictions.keys()
    for id, prediction in LESSONS[name].predictions.items():
        guess, right = (rows[id][column].strip("`") for column in ("likely guess", "right answer"))
        assert right == outcomes.outcome(prediction), id
        assert guess in prediction.options.keys() - {right}, id


def test_the_capstones_signatures_are_where_its_curves_part():
    rows = {ids(row["piece"])[0]: row for row in table(CAPSTONE, "training loss")}
    assert rows.keys() == LESSONS[CAPSTONE].exercises.keys()
    reference = imitation.curves(frozenset())
    for id, row in rows.items():
        losses = imitation.curves(frozenset([id]))
        for i, curve in enumerate(["training loss", "held-out loss"]):
            place = pictures.departure(losses[..., i], reference[..., i])
            assert row[curve] == (f"{place[0]}, {place[1]}" if place else "never"), id
