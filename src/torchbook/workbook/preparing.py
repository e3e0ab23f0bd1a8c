"""From an author's files to what readers get. Every edition of a course starts here."""

import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from nbformat import NotebookNode, v4

from ..lab import cell_text, course
from ..lab.course import CourseError
from ..lab.practice.exercise import Exercise
from . import book, editions

# To a notebook of the course, or to a heading. The groups are its words and the notebook, if named.
LINK = re.compile(
    r"\[((?:`[^`\n]*`|[^\[\]`])*)\]\((?:(?:\./)?([\w-]+)\.ipynb|(?=#))(?:#[^)\s]*)?\)"
)


def with_starters(path: Path) -> NotebookNode:
    """One of the course's notebooks, with an exercise's id and starter in its cell."""
    try:
        notebook = v4.upgrade(book.read(path))  # which gives ids to cells that have none
    except Exception as error:  # nbformat raises many kinds
        raise CourseError(f"{path}: this cannot be read as a notebook. {error}") from None
    lessons = [lesson for lesson in course.all_lessons() if lesson.path == path]
    exercises = {id: found for lesson in lessons for id, found in lesson.exercises.items()}
    placed = Counter[str]()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        asked = cell_text.asked_in(cell.source)
        if asked and asked not in course.current().predictions:
            raise CourseError(f"{path}: a cell asks {asked}, but no file is that prediction.")
        named = [cell.id.removeprefix("exercise-")] if cell.id.startswith("exercise-") else []
        for id in (cell_text.checked_in(cell.source) or named)[:1]:
            if id not in exercises:
                raise CourseError(
                    f"{path}: a cell checks {id}, which is no exercise of its lesson."
                )
            placed[id] += 1
            cell.id, cell.source = f"exercise-{id}", exercises[id].cell(exercises[id].starter)
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "exercise"})
    for id, exercise in exercises.items():
        if placed[id] != 1:
            line = exercise.cell("").strip()
            raise CourseError(
                f"{path}: {placed[id]} cells check {exercise.file.name}. It needs one, with the "
                f"line `{line}`."
            )
    return notebook


def for_readers(path: Path) -> NotebookNode:
    """`with_starters`, stamped, and with a link to a lesson that was left out as plain words."""
    notebook = with_starters(path)
    edition = editions.stamp(notebook)["edition"]  # the choice of lessons makes no new edition
    present = {None, *(path.stem for path in book.notebooks())}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK.sub(lambda m: m[0] if m[2] in present else m[1], cell.source)
    notebook.metadata.torchbook = {**editions.stamp(notebook), "edition": edition}
    return notebook


def exercise_in(cell: NotebookNode) -> Exercise | None:
    """For a cell of a notebook from `with_starters`."""
    is_exercise = cell.cell_type == "code" and cell.id.startswith("exercise-")
    return course.exercise(cell.id.removeprefix("exercise-")) if is_exercise else None


def solution_of(exercise: Exercise) -> str:
    if not exercise.solution:
        raise CourseError(f"{exercise.file}: this is a student's copy, which has no solution.")
    return exercise.solution


def keep_course(workbook: Path) -> None:
    """Give a workbook the students' copy of the current course. The book needs none."""
    current, place = course.current(), workbook / course.COPY
    place.parent.mkdir(parents=True, exist_ok=True)
    if current.folder == place.resolve() or (current.folder == course.BOOK and not place.exists()):
        return
    with tempfile.TemporaryDirectory(dir=place.parent) as work:
        if current.folder != course.BOOK:
            _write_copy(current, Path(work, "new"))
        if place.exists():
            place.rename(Path(work, "old"))
        if current.folder != course.BOOK:
            Path(work, "new").rename(place)


def _write_copy(current: course.Course, copy: Path) -> None:
    copy.mkdir()
    shutil.copyfile(current.folder / course.NAME, copy / course.NAME)
    for path in filter(current.owns, current.notebooks):
        notebook = book.without_outputs(with_starters(path))
        book.write(notebook, copy / f"{path.stem}{course.ORIGINAL}")
    for lesson in current.lessons:
        if current.owns(lesson.folder) and lesson.folder.is_dir():
            there = copy / "lessons" / lesson.folder.name
            shutil.copytree(lesson.folder, there, ignore=_private, copy_function=shutil.copyfile)
            for exercise in lesson.exercises.values():
                (there / "exercises" / exercise.file.name).write_text(
                    exercise.handed_out(), "utf-8"
                )


def _private(folder: str, names: list[str]) -> list[str]:
    """Known answers, and whatever may hold a solution: caches, and editors' copies of a file."""
    if Path(folder).name in ("exercises", "predictions"):
        return [name for name in names if not re.fullmatch(r"_\w*\.py|\d\w*\.(py|cpp)", name)]
    return [name for name in names if name in ("answers", "__pycache__") or name.startswith(".")]
