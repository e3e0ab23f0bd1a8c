"""Leaving out the lesson's own statements never changes what an answer sees."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torchbook import lessons
from torchbook.marking import plan, submission
from torchbook.marking.submission import Cell
from torchbook.workbook import book

STATEMENTS = [
    "{0} = [{2}]",
    "{0} = {1}",
    "{0} = list({1})",
    "{0} += [{2}]",
    "{0}.append({2})",
    "{0}[0] = {1}[-1] + 1",
    "for {0} in [{1}]:\n    {0}.append(0)",
    "def f():\n    {0}.append({2})",
    "def f():\n    global {0}\n    {0} = [{2}]",
    "f()",
]


def planned(shown, added):
    """The code that is run, for a lesson whose cells are `shown`."""
    cells = [Cell(source, frozenset()) for source in shown]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "_original", lambda notebook: cells)
        lesson = SimpleNamespace(notebook="", exercises={})
        steps = plan.plan([*cells, Cell(added, frozenset())], lesson)
    return "\n".join(step.source for step in steps if step.source)


def result(source):
    exec(source, names := {})
    return names["result"]


names = st.sampled_from("abc")
statements = st.builds(str.format, st.sampled_from(STATEMENTS), names, names, st.integers(1, 9))


@given(st.lists(statements, max_size=10), st.sampled_from(["a", "(lambda: b)()", "eval('c')"]))
def test_the_learners_code_sees_what_it_would_after_run_all(program, use):
    shown = ["a = [0]\nb = [0]\nc = [0]\ndef f(): ...", *program]
    added = f"result = {use}"
    assert result(planned(shown, added)) == result("\n".join([*shown, added]))


def test_files_and_cpp_outputs_count_as_dependencies():
    define, use = "%%cpp --define f\nint f();", "%%cpp --use f -i x -o y\nauto y = x;"
    shown = ["x = 1", define, use, "%%cpp -i x\nx;", "save('scratch/a.pt')"]
    assert planned(shown, "print(y)") == "\n".join([*shown[:3], "print(y)"])
    assert planned(shown, "load('scratch/a.pt')") == f"{shown[-1]}\nload('scratch/a.pt')"
    assert planned(shown, "def f(x, y):\n    return x + y") == "def f(x, y):\n    return x + y"


@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_the_starters_need_no_demonstration_unless_all_cells_are_asked_for(path):
    cells = submission.code_cells(path)
    lesson = submission.lesson_of(path.with_name("renamed.ipynb"), cells)
    assert lesson is lessons.all_lessons()[book.notebooks().index(path)]
    steps = plan.plan(cells, lesson)
    assert [x.id for step in steps for x in step.exercises] == list(lesson.exercises)
    code = "\n".join(step.source for step in steps if not step.exercises)
    assert not any(slow in code for slow in ("%%cpp", "tb.predict", "tb.show", "widgets."))
    everything = plan.plan(cells, lesson, all_cells=True)
    assert [step.source for step in everything[1:]] == [cell.source for cell in cells]
