"""`torchbook verify`: prove a course's own exercises, and record its predictions and notebooks."""

import contextlib
import io
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..lab import cell_text, course, cpp
from ..lab.course import CourseError, Lesson
from . import book, outcomes, preparing, proving, recording


def verify(only: Sequence[str] = ()) -> Iterator[str]:
    """Yield each fault. `only` names the notebooks to verify, if that is not all of them."""
    try:
        current = course.current()
    except CourseError as error:
        yield str(error)
        return
    if unknown := set(only) - {path.stem for path in current.notebooks}:
        raise book.WorkbookError(f"--only {min(unknown)}: the course has no such notebook")
    for path in current.notebooks:
        lessons = [x for x in current.lessons if x.path == path and current.owns(x.folder)]
        if (only and path.stem not in only) or not (lessons or current.owns(path)):
            continue
        print(f"verifying {path.name}", flush=True)
        try:
            for lesson in lessons:
                yield from lesson_faults(lesson)
                yield from outcomes.record(lesson)
            if current.owns(path):
                recording.record(path)
        except (CourseError, cpp.NoCompiler) as error:
            yield str(error)


def lesson_faults(lesson: Lesson) -> list[str]:
    found = misplaced(lesson)
    with _aside():
        return found + [fault for x in lesson.exercises.values() for fault in proving.faults(x)]


def misplaced(lesson: Lesson) -> list[str]:
    """The faults that can be found without running anything."""
    found, defined = [], set[str]()
    for cell in preparing.with_starters(lesson.path).cells:
        if exercise := preparing.exercise_in(cell):
            found += [
                f"{exercise.file}: `%% given` has `{name}`, which no cell above it defines."
                for name in exercise.given_names
                if name not in defined
            ]
        if cell.cell_type == "code":
            defined |= cell_text.defined_by(cell.source)
    expected = set(map(proving.answers_file, lesson.exercises.values()))
    for file in set(course.sources_in(lesson.folder / "answers")) - expected:
        found.append(f"{file}: expected the name of an exercise's id, with that file's suffix.")
    return found


@contextlib.contextmanager
def _aside() -> Iterator[None]:
    """Answers may print, and write files. A worker that they start finds the course there."""
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        preparing.keep_course(Path(folder))
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            yield
