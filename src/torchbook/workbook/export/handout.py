"""`torchbook export handout`: a workbook for students, which carries its course."""

from pathlib import Path

from ...lab import course
from .. import init, verify
from . import destination


def export(out: Path) -> None:
    with destination.replacing(out, "handout") as draft:
        require_proved()
        init.init(draft)


def require_proved() -> None:
    """An author's mistake must not reach the class."""
    own = [lesson for lesson in course.all_lessons() if course.BOOK not in lesson.folder.parents]
    if faults := [fault for lesson in own for fault in verify.lesson_faults(lesson)]:
        raise course.CourseError("\n".join(faults))
