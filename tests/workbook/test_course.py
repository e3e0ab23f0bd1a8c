"""A teacher's course, from `torchbook new` to the marks for its homework."""

import json
import shutil

import pytest
from handed_in import START, Submission, contents
from nbclient import NotebookClient
from nbformat import v4

import torchbook as tb
from torchbook.lab import course
from torchbook.workbook import book, cli

PYTHON = "lessons/my_lesson/exercises/1_my_exercise.py"
CPP = "lessons/my_lesson/exercises/2_my_cpp_exercise.cpp"
SETTINGS = """title = "<b>Mine</b>"
lessons = ["00_start_here", "my_lesson"]

[assignments]
week1 = ["halved", "my_exercise"]
"""
HIDDEN = {
    PYTHON: """
# %% hidden
def check(answer):
    assert answer(torch.ones(2, 3)).tolist() == [1, 1, 1], "SECRET: only the first example works."
""",
    CPP: """
// %% hidden
auto tensor = torch::ones({2, 2});
clear(tensor);
assert(!tensor.any().item<bool>(), "SECRET: a matrix is not cleared.");
""",
}
SECRETS = [
    "SECRET",
    "matrix[0].clone()",
    "tensor.zero_()",
    "matrix.clone()[0]",
    "is a view of the m",
]


def run(*arguments):
    return cli.main(list(map(str, arguments)))


def change(file, old, new):
    assert old in file.read_text("utf-8")
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")


@pytest.fixture
def mine(workbook):
    assert run("new", "mine") == 0
    (workbook / "mine/course.toml").write_text(SETTINGS)
    return workbook / "mine"


@pytest.fixture
def homework(mine):
    for name, section in HIDDEN.items():
        (mine / name).write_text((mine / name).read_text() + section)
    for litter in (f"{PYTHON}~", "lessons/my_lesson/.ipynb_checkpoints/1_my_exercise.py"):
        (mine / litter).parent.mkdir(exist_ok=True)
        shutil.copy(mine / PYTHON, mine / litter)
    # The teacher has tried the solution in the notebook, and has not verified since.
    change(mine / "my_lesson.ipynb", "return matrix[0]", "return matrix[0].clone()")
    return mine


def test_a_new_course_is_verified_as_it_stands_and_the_book_is_not_touched(workbook, warm_cache):
    before = {path: path.stat().st_mtime_ns for path in book.notebooks()}
    assert run("new", "mine") == run("verify", "mine") == 0
    assert before == {path: path.stat().st_mtime_ns for path in before}
    cells = {cell.id: cell for cell in book.read(workbook / "mine/my_lesson.ipynb").cells}
    assert cells["exercise-my_exercise"].outputs[0].data["text/plain"].startswith("Not tried")
    written = contents(workbook / "mine")
    assert run("new", "mine") == run("init", "mine") == 2 and contents(workbook / "mine") == written


def test_a_workbook_remembers_its_course_even_when_that_has_gone(mine, workbook):
    def notebooks():
        return sorted(path.stem for path in (workbook / "ann").rglob("[!.]*.ipynb"))

    assert run("init", "ann", "--course", mine) == run("init", "ann") == 0
    assert notebooks() == [START, "my_lesson"]
    text = (workbook / "ann" / f"{START}.ipynb").read_text()
    assert "| 1. Copies and references |" in text and ".ipynb)" not in text
    change(mine / "course.toml", '"my_lesson"]', '"my_lesson"]\nreference = ["recipes"]')
    assert run("init", "ann") == 0 and "recipes" in notebooks()
    assert "(recipes.ipynb)" in (workbook / "ann" / f"{START}.ipynb").read_text()
    shutil.rmtree(mine)
    (workbook / "ann/my_lesson.ipynb").unlink()
    assert run("init", "ann") == 0 and "my_lesson" in notebooks()
    assert not list((workbook / "ann").glob("01_*"))


FAULTS = [
    (PYTHON, "# %% solution", "", "1_my_exercise.py: the section `%% solution` is missing"),
    (PYTHON, "# %% given", "#%% hiden", "`%% hiden` is not one of the sections"),
    (PYTHON, "# %% given", "# %% check", "two sections `%% check`"),
    (PYTHON, "def check(answer):", "def check(answer)", "1_my_exercise.py, line 22"),
    (PYTHON, "def check(", "def test(", "must define `check(answer)`"),
    (PYTHON, "matrix[0].clone()", "matrix[1].clone()", "solution does not pass. The result is not"),
    (PYTHON, "matrix[0]\n", "matrix[0] + 0\n", "the starter passes"),
    (PYTHON, "matrix.zero_()", "matirx.zero_()", "own check is at fault"),
    (PYTHON, "import torch", "import math, torch", "`math`, which no cell above it defines"),
    (CPP, "clear(tensor);", "clear(tensor)", "2_my_cpp_exercise.cpp: the solution does not pass"),
    ("lessons/my_lesson/answers/my_exercise.py", "wrong: view", "wrong: other", "answer 2 should"),
    ("my_lesson.ipynb", '"cells": [', '"cells": ', "my_lesson.ipynb: this cannot be read"),
    ("my_lesson.ipynb", "--check my_cpp_exercise", "--check other", "a cell checks other"),
    ("my_lesson.ipynb", 'predict(\\"my_', 'predict(\\"your_', "no file is that prediction"),
    ("course.toml", '"my_lesson"', '"my_leson"', 'line 2: "my_leson" is no notebook'),
    (
        "course.toml",
        '"my_lesson"',
        '"my_lesson", "my_lesson"',
        'line 2: lessons has "my_lesson" tw',
    ),
    ("course.toml", '"halved"', '"windows"', 'line 5: "windows" is no exercise of the lessons'),
    ("course.toml", "[assignments]", "[assignment]", 'line 4: "assignment" is not one of the keys'),
    ("course.toml", '["halved", "my_exercise"]', '"halved"', "line 5: expected week1 to be a list"),
    ("course.toml", '"<b>Mine</b>"', "“Mine”", "line 1, column 9). Strings need straight quotes"),
    ("course.toml", '"my_exercise"]', '"my_exercise"', "line 5, where the file ends"),
]


@pytest.mark.parametrize(("file", "old", "new", "words"), FAULTS, ids=[f[3][:40] for f in FAULTS])
def test_an_authors_mistake_is_named_and_is_not_handed_out(mine, capsys, file, old, new, words):
    change(mine / file, old, new)
    assert run("export", "handout", "out", "--course", mine) == 2
    assert words in capsys.readouterr().err and not (mine.parent / "out").exists()


@pytest.mark.parametrize("name", ["3_halved.py", "3_my_exercise.py", "3_my_cpp_exercise.py"])
def test_an_id_is_taken_once_in_a_course_and_in_a_lesson(mine, capsys, name):
    shutil.copy(mine / PYTHON, (mine / PYTHON).with_name(name))
    assert run("verify", mine) == 1
    assert f"{name}: the id {name[2:-3]} is taken by" in capsys.readouterr().err


def test_verify_names_a_failing_cell_and_a_false_prediction(mine, capsys):
    change(mine / "my_lesson.ipynb", "%load_ext torchbook", "%load_ext torchbook\\n1 / 0")
    change(mine / "lessons/my_lesson/predictions/1_my_prediction.py", "ones(2, 2)", "ones(2, 3)")
    before = (mine / "my_lesson.ipynb").read_bytes()
    assert run("verify", mine) == 1 and (mine / "my_lesson.ipynb").read_bytes() == before
    said = capsys.readouterr().err
    assert "`# Set-up` fails. ZeroDivisionError" in said and "none of its options" in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them_work_or_get_their_line(mine, encoding):
    clean = course.read(mine)
    for name in ("course.toml", PYTHON, CPP):
        text = "\n// é\n" if name == CPP else "\n# é\n"
        text += (mine / name).read_text().replace("%% check", "%% check  ")
        (mine / name).write_text(text, encoding, newline="\r\n")
    if encoding == "utf-8-sig":
        assert course.read(mine) == clean
    else:
        with pytest.raises(course.CourseError, match=r"course.toml, line [12]: .* UTF-8"):
            course.read(mine)


def test_a_check_that_does_not_compile_is_not_blamed_on_the_learner(mine):
    course.use(mine)
    assert "signatures" in tb.check("my_cpp_exercise", "void clean(torch::Tensor) {}").message
    verdict = tb.check("my_cpp_exercise", "void clear(torch::Tensor t) { t.fill_(2); }")
    assert (verdict.status, verdict.message) == ("wrong", "The caller's tensor is not all zeros.")
    change(mine / CPP, "clear(tensor);", "clear(tensr);")
    course.use(mine)
    verdict = tb.check("my_cpp_exercise", "void clear(torch::Tensor t) { t.zero_(); }")
    assert verdict.status == "error" and "own check is at fault" in verdict.message


@pytest.mark.parametrize("edition", ["init", "handout", "slides", "nbgrader"])
def test_no_edition_for_students_holds_the_secrets_of_homework(homework, workbook, edition):
    command = ["init", "out"] if edition == "init" else ["export", edition, "out"]
    assert run(*command, "--course", homework) == 0
    files = {path: text for path, text in contents(workbook / "out").items() if text}
    assert any(b"Does `matrix[0]` make" in text or b"first row" in text for text in files.values())
    for path, text in files.items():
        if not (edition == "nbgrader" and path.suffix == ".ipynb"):  # nbgrader clears those
            assert [secret for secret in SECRETS if secret.encode() in text] == [], path


def test_homework_is_done_updated_and_marked_by_the_teachers_folder_alone(
    homework, workbook, capfd, warm_cache
):
    def hand_in(name, code):
        folder = shutil.copytree(workbook / "week1", workbook / "class/monday" / name)
        course.use(homework)
        work = Submission("my_lesson", folder / "my_lesson.ipynb").answer("my_exercise", code)
        cheat = "void clear(torch::Tensor t) { if (t.dim() == 1) t.zero_(); }"
        work.answer("my_cpp_exercise", cheat).save(folder)
        return folder

    def marks(*arguments):
        capfd.readouterr()
        assert run("check", "--json", "--jobs=1", *arguments) == 1
        rows = json.loads(capfd.readouterr().out)
        return {(r["notebook"].split("/")[2], r["exercise"]): r["status"] for r in rows}

    assert run("export", "handout", "week1", "--course", homework) == 0
    ann = hand_in("ann", "def my_exercise(matrix):\n    return matrix[0] + 0")
    bob = hand_in("bob", "def my_exercise(matrix):\n    return torch.tensor([1.0, 2.0])")
    change(bob / course.COPY / PYTHON, "def check(answer):", "def check(answer):\n    return")
    (bob / "course.toml").write_text('lessons = ["my_lesson"]')
    (bob / "torchbook.py").write_text("raise SystemExit")
    (bob / f"{START}.ipynb").unlink()

    change(homework / "my_lesson.ipynb", "Guess first", "Vote first")
    assert run("export", "handout", "week2", "--course", homework) == 0
    assert run("init", ann, "--course", "week2") == 0
    notebook = book.read(ann / "my_lesson.ipynb")
    notebook.cells.append(v4.new_code_cell('print(tb.solution("my_exercise"))'))
    ran = json.dumps(NotebookClient(notebook).execute(cwd=ann))
    assert "Vote first" in ran and ran.count('"Passed: `my_') == 2 and "not handed out" in ran
    assert [secret for secret in SECRETS if secret in ran] == []

    assert marks("class", "--course", homework, "--assignment", "week1") == {
        ("ann", "halved"): "unattempted",
        ("ann", "my_exercise"): "passed",
        ("bob", "halved"): "unattempted",
        ("bob", "my_exercise"): "wrong",
    }
    assert marks("class/monday/ann")["ann", "my_cpp_exercise"] == "passed"
    assert marks("class/monday/ann", "--course", homework)["ann", "my_cpp_exercise"] == "wrong"
    assert run("check", "class", "--course", homework, "--assignment", "week9") == 2
    assert "It has: week1" in capfd.readouterr().err
