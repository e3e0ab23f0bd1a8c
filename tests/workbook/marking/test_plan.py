"""Which cells the marker runs."""

import pytest
from handed_in import COPIES, Submission

from torchbook.lab import course
from torchbook.workbook import book
from torchbook.workbook.marking import plan, submission
from torchbook.workbook.marking.submission import Cell

SKIPPED = ['tb.predict("rebind")', "widgets.strides()", "%%cpp -i x\nstd::cout << x;"]
RUN = [
    "x = 1",
    'guess = tb.predict("rebind")',
    "%%cpp --define f\nint f();",
    "%%cpp --use f -i x -o y\nauto y = x;",
    '%%cpp\ntorch::save(torch::ones(1), "scratch/a.pt");',
]


def test_a_comment_may_stand_above_a_cpp_answer(tmp_path):
    work = Submission(COPIES).insert("# my second try\n%%cpp --check with_row\nint x;")
    cells = submission.code_cells(work.save(tmp_path))
    step = plan.plan(cells, course.all_lessons()[1])[-1]
    assert step.in_cpp and step.source.startswith("%%cpp") and step.exercises[0].id == "with_row"


@pytest.mark.parametrize("lesson", course.all_lessons(), ids=lambda lesson: lesson.notebook)
def test_each_exercise_is_found_once_and_only_cells_that_leave_nothing_are_skipped(lesson):
    path = book.shipped("notebooks") / f"{lesson.notebook}.ipynb"
    own = submission.code_cells(path)
    assert submission.lesson_of(path.with_name("renamed.ipynb"), own) is lesson
    cells = [*own, *(Cell(source, frozenset()) for source in SKIPPED + RUN)]
    steps = plan.plan(cells, lesson)
    assert sorted(x.id for step in steps for x in step.exercises) == sorted(lesson.exercises)
    sources = [step.source for step in steps]
    assert sources[-len(RUN) :] == RUN and not set(SKIPPED) & set(sources)
    everything = plan.plan(cells, lesson, all_cells=True)
    assert [step.source for step in everything] == [cell.source for cell in cells]
