"""The round trip through real nbgrader, on lesson 1."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from handed_in import COPIES, Submission, solution
from known_answers import wrong_answers
from nbgrader.api import Gradebook
from nbgrader.nbgraderformat import MetadataValidator

from torchbook.lab import course
from torchbook.workbook import book, cli
from torchbook.workbook.export.nbgrader import export
from torchbook.workbook.marking import command as marking

NAME = f"{COPIES}.ipynb"
IDS = list(course.all_lessons()[1].exercises)


@pytest.fixture
def folder(tmp_path):
    export(tmp_path / "course")
    return tmp_path / "course"


def nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def without_demonstrations(submission):
    """One run of the whole lesson is enough."""
    cells = submission.cells
    cells[:] = [cell for cell in cells if "nbgrader" in cell.metadata or "%load_ext" in cell.source]
    return submission


def test_every_lesson_is_an_assignment_with_a_point_for_each_exercise(folder):
    for lesson in course.all_lessons():
        notebook = book.read(folder / "source" / lesson.notebook / f"{lesson.notebook}.ipynb")
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)
        points = [cell.metadata.get("nbgrader", {}).get("points", 0) for cell in notebook.cells]
        assert sum(points) == len(lesson.exercises)


@pytest.mark.slow
def test_solutions_score_all_starters_none_and_wrong_answers_lose_their_points(folder, warm_cache):
    nbgrader(folder, "generate_assignment", COPIES)
    released = folder / "release" / COPIES / NAME
    for id in IDS:
        assert Submission(COPIES, released).cell(id).source == Submission(COPIES).cell(id).source
    assert "SOLUTION" not in released.read_text()

    submitted = folder / "submitted"
    shutil.copytree(folder / "source", submitted / "solutions")
    without_demonstrations(Submission(COPIES, released)).save(submitted / "starters" / COPIES)
    mixed = without_demonstrations(Submission(COPIES, released)).solve(*IDS)
    for id in ("snapshot", "to_tensor"):
        mixed.answer(id, wrong_answers(course.exercise(id))[0][1])
    noisy = "(array):\n    import sys\n    print('a warning', file=sys.stderr)"
    mixed.answer("centred", solution("centred").replace("(array):", noisy))
    assert "a warning" in mixed.cell("centred").source
    mixed.cells[mixed.cells.index(mixed.cell("snapshot")) + 1].source = "pass"  # its test
    mixed.cells.remove(mixed.cell("copy_weights"))
    # Under another name, and followed by a wrong one; further down; with a helper further down.
    right = solution("windows").replace("def windows", "def mine")
    mixed.cell("windows").source = f'{right}\ntb.check("windows", mine)\ntb.check("windows", len)'
    mixed.insert(mixed.cell("shuffled").source).answer("shuffled", "def shuffled(data): ...")
    mixed.answer("swap_values", "def swap_values(a, b):\n    later(a, b)")
    mixed.insert(solution("swap_values").replace("def swap_values", "def later"))
    mixed.save(submitted / "mixed" / COPIES)
    nbgrader(folder, "autograde", COPIES)

    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as gradebook:
        scores = {
            student.id: {
                id: gradebook.find_grade(f"test-{id}", COPIES, COPIES, student.id).score
                for id in IDS
            }
            for student in gradebook.students
        }
    assert scores == {
        "solutions": dict.fromkeys(IDS, 1),
        "starters": dict.fromkeys(IDS, 0),
        "mixed": {id: id not in ("snapshot", "to_tensor", "copy_weights") for id in IDS},
    }
    graded = book.read(folder / "autograded" / "mixed" / COPIES / NAME).cells
    assert [cell.source for cell in graded[-2:]] == [cell.source for cell in mixed.cells[-2:]]
    marks = marking.check([submitted / "mixed"], marking.Settings())
    assert {mark.exercise: mark.status == "passed" for mark in marks} == scores["mixed"]


@pytest.mark.slow
def test_a_teachers_lesson_is_released_fetched_submitted_collected_and_graded(tmp_path):
    mine, folder, home, exchange = (tmp_path / n for n in ("mine", "course", "home", "exchange"))
    assert cli.main(["new", str(mine)]) == 0
    (mine / "course.toml").write_text('lessons = ["my_lesson"]')
    assert cli.main(["export", "nbgrader", str(folder), "--course", str(mine)]) == 0
    exchange.mkdir(0o777)
    home.mkdir()
    for place in (folder, home):
        with open(place / "nbgrader_config.py", "a") as file:
            file.write(f"c.Exchange.root = {str(exchange)!r}\n")
            file.write(f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n")
    nbgrader(folder, "generate_assignment", "my_lesson")
    nbgrader(folder, "release_assignment", "my_lesson")
    nbgrader(home, "fetch_assignment", "my_lesson", "--course", "torchbook")
    assert "my_exercise" in course.read(course.around(home / "my_lesson")).exercises
    work = Submission("my_lesson", home / "my_lesson/my_lesson.ipynb").solve("my_exercise")
    work.save(home / "my_lesson")
    nbgrader(home, "submit", "my_lesson", "--course", "torchbook")
    nbgrader(folder, "collect", "my_lesson")
    nbgrader(folder, "autograde", "my_lesson")
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as gradebook:
        [submission] = gradebook.assignment_submissions("my_lesson")
        assert (submission.score, submission.max_score) == (1, 2)
