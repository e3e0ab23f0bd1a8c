"""A learner's notebook: where it is, which lesson it is, and which cells answer what."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat

from ...lab import course
from ...lab.course import Lesson
from ...lab.magic import magic_first
from ...lab.practice.exercise import Exercise
from ...lab.practice.progress import FOLDER
from .. import book
from ..missing import defined_by

_PYTHON_CHECK = r"""^[^#\n]*\bcheck\(\s*(?:id\s*=\s*)?["']([\w-]+)["']"""
_CPP_CHECK = r"""\A\s*%%cpp\b.*--check[ =]+["']?([\w-]+)"""


@dataclass(frozen=True)
class Cell:
    source: str
    labels: frozenset[str]  # the exercises that its id, its nbgrader id or its check names

    @property
    def is_cpp(self) -> bool:
        return self.source.lstrip().startswith("%%cpp")

    @property
    def calls_check(self) -> bool:
        return bool(re.search(_PYTHON_CHECK, self.source, re.M))

    @cached_property
    def names(self) -> set[str]:
        return defined_by(self.source)


def find(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each learner, with their notebooks. One who handed in none is listed too."""
    found: dict[Path, list[Path]] = {}
    seen: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise book.WorkbookError(f"{path}: expected a notebook or a folder, found nothing")
        for learner, files in _learners(path).items():
            # Two learners' links to one file are two submissions.
            new = {file.parent.resolve() / file.name: file for file in files}
            if not files or new.keys() - seen:
                found.setdefault(learner, []).extend(new[key] for key in new if key not in seen)
            seen |= new.keys()
    return found


def _learners(path: Path) -> dict[Path, list[Path]]:
    """A folder is one learner's if the lessons are directly in it. Otherwise it is a class."""
    names = {notebook.name for notebook in book.lesson_notebooks()}
    if not path.is_dir():
        return {path.parent if path.name in names else path: [path]}
    files = list(_within(path))
    # nbgrader puts each lesson in a folder of its own name.
    direct = [file for file in files if file.parent in (path, path / file.stem)]
    is_workbook = direct == files or (path / FOLDER).is_dir()
    if files == [path] or (is_workbook and any(file.name in names for file in direct)):
        return {path: files}
    return {
        entry: [file for file in files if file.is_relative_to(entry)]
        for entry in sorted(filter(_is_visible, path.iterdir()))
        if entry in files or _has_archive(entry) or (entry.is_dir() and direct != files)
    }


def _is_visible(entry: Path) -> bool:
    return not entry.name.startswith((".", "__MACOSX", "__pycache__"))


def _has_archive(entry: Path) -> bool:
    kinds = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")
    return any(file.suffix.lower() in kinds for file in [entry, *entry.glob("*")])


def _within(folder: Path) -> Iterator[Path]:
    """A folder that cannot be listed is yielded too, so that it is reported and not overlooked."""
    try:
        entries = sorted(folder.iterdir())
        folders = {entry for entry in entries if entry.is_dir()}
    except OSError:
        yield folder
        return
    for entry in filter(_is_visible, entries):
        if entry not in folders:
            if entry.suffix.lower() == ".ipynb":
                yield entry
        elif not (entry.is_symlink() and entry.resolve() in _above(entry)):
            yield from _within(entry)


def _above(path: Path) -> set[Path]:
    """The folders that a link at `path` must not lead to, or the search would never end."""
    return {above for parent in path.parents for above in (parent / "_").resolve().parents}


def code_cells(path: Path) -> list[Cell]:
    """Nothing is validated: a notebook that JupyterLab would complain of can still be marked."""
    if path.is_dir():
        os.listdir(path)  # raises the reason
    if path.exists() and not path.is_file():
        raise OSError("it is not an ordinary file")
    notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
    cells = []
    for cell in notebook.cells:
        source, nbgrader = cell.get("source", ""), cell.get("metadata", {}).get("nbgrader", {})
        is_test = nbgrader.get("grade") and not nbgrader.get("solution")
        if cell.get("cell_type") == "code" and not is_test:
            source = "".join(magic_first(source.splitlines(keepends=True)))  # as a kernel does
            ids = [str(cell.get("id")), str(nbgrader.get("grade_id"))]
            labels = [id.removeprefix("exercise-") for id in ids if id.startswith("exercise-")]
            labels += re.findall(_PYTHON_CHECK, source, re.M) + re.findall(_CPP_CHECK, source)
            cells.append(Cell(source.strip("\n"), frozenset(labels)))
    return cells


def lesson_of(path: Path, cells: list[Cell]) -> Lesson | None:
    """The lesson of which it has most exercises. The file's name only settles a tie."""
    labels = {label for cell in cells for label in cell.labels}

    def evidence(lesson: Lesson) -> tuple[int, bool]:
        return len(labels & set(lesson.exercises)), lesson.notebook in path.stem

    best = max(course.all_lessons(), key=evidence)
    return best if any(evidence(best)) else None


def answered_by(cell: Cell, lesson: Lesson, shown: list[Cell]) -> list[Exercise]:
    """`shown` is the lesson's own cells, other than its exercises. They answer nothing."""

    def defines(exercise: Exercise) -> bool:
        if exercise.language == "cpp" or cell.is_cpp:
            return False
        return exercise.name in cell.names and not any(exercise.name in c.names for c in shown)

    if any(cell.source == other.source for other in shown):
        return []
    return [x for x in lesson.exercises.values() if x.id in cell.labels or defines(x)]
