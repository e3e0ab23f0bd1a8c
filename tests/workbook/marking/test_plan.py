"""Which cells the marker runs."""

import pytest
from handed_in import COPIES, Submission

from torchbook.lab import cell_text, course
from torchbook.workbook.marking import plan, submission
from torchbook.workbook.marking.submission import Cell


def test_a_comment_may_stand_above_a_cpp_answer(tmp_path):
    work = Submission(COPIES).insert("# my second try\n%%cpp --check with_row\nint x;")
    cells = submission.code_cells(work.save(tmp_path))
    step = plan.plan(cells, course.all_lessons()[1], ["with_row"])[-1]
    assert step.in_cpp and step.source.startswith("%%cpp") and step.exercises[0].id == "with_row"


@pytest.mark.parametrize("lesson", course.all_lessons(), ids=lambda lesson: lesson.notebook)
def test_each_exercise_is_found_once_and_only_the_lessons_own_demonstrations_wait(lesson):
    mine = [Cell(source, frozenset()) for source in ("x = 1", "%%cpp\nstd::cout << 1;")]
    cells = [*submission.code_cells(lesson.path), *mine]
    steps = plan.plan(cells, lesson, lesson.exercises)
    assert sorted(x.id for step in steps for x in step.exercises) == sorted(lesson.exercises)
    needed = [c.source for c in cells if c.labels or c in mine or cell_text.is_set_up(c.source)]
    assert [step.source for step in steps if not step.can_wait] == needed
    assert not any(step.can_wait for step in plan.plan(cells, lesson, [], all_cells=True))
