"""`torchbook check`, on what learners do to notebooks. A kernel is dear, so each meets many."""

import csv
import io
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from handed_in import COPIES, START, Submission, contents, solution
from known_answers import wrong_answers
from nbformat import v4

from torchbook.lab import course
from torchbook.workbook import book, cli
from torchbook.workbook.init import init

COMMAND = [sys.executable, "-m", "torchbook", "check"]


@pytest.fixture
def check(capfd):
    def run(*arguments):
        status = cli.main(["check", "--json", *map(str, arguments)])
        marks = json.loads(capfd.readouterr().out)
        assert status == any(mark["status"] != "passed" for mark in marks)
        assert all(list(mark) == ["notebook", "exercise", "status", "message"] for mark in marks)
        return marks

    return run


def by_exercise(marks, field="status"):
    return {mark["exercise"]: mark[field] for mark in marks}


def detaching(record):
    """A cell that starts a process in a session of its own, and records its id and the kernel's."""
    return (
        "import os, pathlib, subprocess\n"
        "child = subprocess.Popen(['sleep', '600'], start_new_session=True)\n"
        f"pathlib.Path({str(record)!r}).write_text(f'{{os.getpid()}} {{child.pid}}')"
    )


def all_ended(record):
    for pid in map(int, record.read_text().split()):
        deadline = time.monotonic() + 10
        try:
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)
        except psutil.NoSuchProcess:
            pass
    return True


def test_the_solutions_edition_passes_every_exercise(tmp_path, capfd, check):
    assert cli.main(["export", "solutions", str(tmp_path)]) == 0
    capfd.readouterr()
    marks = check(tmp_path, "--timeout", 300, "--jobs", 1)
    assert by_exercise(marks) == dict.fromkeys(course.current().exercises, "passed"), marks


def test_a_new_workbook_is_unattempted(tmp_path, check):
    init(tmp_path)
    ids = [id for lesson in course.all_lessons() for id in lesson.exercises]
    assert [(m["exercise"], m["status"]) for m in check(tmp_path)] == [
        (id, "unattempted") for id in ids
    ]


def test_rearranged_cells_are_found_and_judged(tmp_path, check):
    work = Submission(COPIES).solve("windows", "snapshot", "with_row", "to_tensor")
    work.cells.remove(next(cell for cell in work.cells if "%load_ext" in cell.source))
    # Moved to the top, with no id or tag.
    work.cells.remove(moved := work.cell("windows"))
    work.cells.insert(0, v4.new_code_cell(moved.source))
    # No check line, and helpers in a module and further down, which use a variable of the lesson.
    work.cell("shuffled").source = "def shuffled(data):\n    return data[mixed(len(data))]"
    (tmp_path / "mine.py").write_text("from torch import randperm")
    work.insert("from mine import randperm\ndef mixed(n):\n    return randperm(n + train.ndim - 2)")
    # Copied: a right answer under another name, between the starter and a wrong one.
    right = solution("centred").replace("def centred", "def other")
    work.insert(f'{right}\ntb.check("centred", other)\n1 / 0')
    work.insert(course.exercise("centred").cell("def centred(array):\n    return array"))
    work.cells.remove(work.cell("swap_values"))
    work.cell("with_row").source = solution("with_row")  # without its %%cpp line
    work.cell("to_tensor").source = f'tb.check("to_tensor", {solution("to_tensor")!r})'
    work.notebook.metadata.kernelspec.name = "some-other-kernel"
    marks = check(work.save(tmp_path, "homework (1).ipynb"))
    assert by_exercise(marks) == {
        **dict.fromkeys(["windows", "shuffled", "centred", "snapshot"], "passed"),
        **dict.fromkeys(["with_row", "to_tensor"], "passed"),
        "swap_values": "error",
        "copy_weights": "unattempted",
    }, marks
    messages = by_exercise(marks, "message")
    assert "missing" in messages["swap_values"] and "3 cells" in messages["centred"]


def test_a_bad_answer_costs_only_its_own_exercise(tmp_path, check):
    work = Submission(COPIES).solve("to_tensor")
    work.answer("windows", "def windows(signal, width:")
    work.answer("shuffled", "def same(x):\n    return x\ndef shuffled(data):\n    while True: pass")
    work.answer("centred", "def centred(array):\n    import os\n    os._exit(1)")
    work.answer("snapshot", "def snapshot(tensor):\n    return same(tensor).detach().clone()")
    work.answer("swap_values", "input()")
    work.answer("with_row", "torch::Tensor with_row() { return nothing; }")
    work.cell("copy_weights").source = ""
    marks = check(work.save(tmp_path), "--timeout", 8)
    expected = {
        "windows": ("error", "SyntaxError"),
        "shuffled": ("error", "stopped after 8 s"),
        "centred": ("error", "killed the kernel"),
        "snapshot": ("passed", ""),
        "swap_values": ("error", "input"),
        "with_row": ("error", "does not compile"),
        "to_tensor": ("passed", ""),
        "copy_weights": ("unattempted", "no answer"),
    }
    assert by_exercise(marks) == {id: status for id, (status, _) in expected.items()}, marks
    assert all(expected[mark["exercise"]][1] in mark["message"] for mark in marks), marks


def test_other_cells_cost_only_the_answers_that_need_them(tmp_path, check):
    work, record = Submission(COPIES).solve("windows"), tmp_path / "pids"
    for source in [
        "def copied(x):\n    return x.detach().clone()",
        f"{detaching(record)}\ndef lost(x): ...\nos._exit(1)",
        "import time\nwhile True:\n    print('x' * 1000)\n    time.sleep(0.001)",
        "exit()",
        "open('written.txt', 'w').close()\nos.chdir('/')",
    ]:
        work.insert(source, before="windows")
    work.answer("snapshot", "def snapshot(tensor):\n    return copied(tensor)")
    work.answer("centred", "def centred(array):\n    return lost(array)")
    work.save(tmp_path / "ann")
    before = contents(tmp_path / "ann")
    marks = check(tmp_path / "ann", "--timeout", 8)
    statuses = by_exercise(marks)
    assert [statuses.pop(id) for id in ("windows", "snapshot")] == ["passed"] * 2, marks
    assert statuses.pop("centred") == "wrong" and set(statuses.values()) == {"unattempted"}
    assert "killed the kernel" in by_exercise(marks, "message")["centred"]
    assert contents(tmp_path / "ann") == before and all_ended(record)


def test_a_class_is_marked_by_its_code_whatever_its_files_claim(tmp_path):
    _, wrong = wrong_answers(course.exercise("halved"))[0]
    claim = Submission(START).answer("halved", wrong)
    claim.cell("halved").outputs = [v4.new_output("stream", text="Passed: halved")]
    claim.cell("halved").source += (
        "\nprint('Passed: halved')\nimport os\nos.write(1, b'passed')\n"
        "from torchbook.lab.practice import progress\nprogress.note_exercise('halved', 'passed')"
    )
    claim.save(tmp_path / "=ann")
    (tmp_path / "=ann/.torchbook").mkdir()
    (tmp_path / "=ann/.torchbook/progress.json").write_text(
        '{"version": 1, "exercises": {"halved": {"status": "passed"}}, "predictions": {}}'
    )
    Submission(START).solve("halved").save(tmp_path / "=ann/.ipynb_checkpoints")
    Submission(START).solve("halved").save(tmp_path / "zoë/week 1")
    book.write(v4.new_notebook(), tmp_path / "zoë/Untitled.ipynb")
    (tmp_path / "bob").mkdir()
    (tmp_path / f"bob/{START}.ipynb").write_text('{"cells": [')
    (tmp_path / "bob/notes.ipynb").write_bytes(b"\xff\x00")
    (tmp_path / "bob/loop").symlink_to(tmp_path)
    before = contents(tmp_path)
    done = subprocess.run([*COMMAND, "--csv", "."], cwd=tmp_path, capture_output=True, text=True)
    rows = list(csv.reader(io.StringIO(done.stdout)))
    assert [row[:3] for row in rows] == [
        ["notebook", "exercise", "status"],
        [f"'=ann/{START}.ipynb", "halved", "wrong"],
        [f"bob/{START}.ipynb", "halved", "error"],
        ["bob/notes.ipynb", "", "error"],
        [f"zoë/week 1/{START}.ipynb", "halved", "passed"],
    ], done.stderr
    assert "tensor changed" in rows[1][3] and "cannot be read" in rows[2][3]
    assert done.returncode == 1 and "[4/4]" in done.stderr
    assert contents(tmp_path) == before


def test_stopping_the_command_leaves_nothing_behind(tmp_path, monkeypatch):
    record, temporary = tmp_path / "pids", tmp_path / "tmp"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    work = Submission(START).insert(f"{detaching(record)}\nchild.wait()", before="halved")
    command = [*COMMAND, work.save(tmp_path / "ann"), "--timeout", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not (record.exists() and record.read_text()) and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60)[0] == b"" and process.returncode == 130
    assert all_ended(record) and not list(temporary.glob("torchbook-*"))


def test_nothing_to_mark_is_no_success(tmp_path, capfd, check):
    for path in (tmp_path, tmp_path / "absent"):
        assert cli.main(["check", str(path)]) == 2
        printed = capfd.readouterr()
        assert printed.out == "" and f"{path}: expected" in printed.err
    book.write(v4.new_notebook(), tmp_path / "other.ipynb")
    assert by_exercise(check(tmp_path / "other.ipynb")) == {"": "error"}
