"""A class, in every form of output: nobody vanishes, and the marker's trouble is nobody's mark."""

import json
import shutil
import signal
import subprocess
import sys

from bs4 import BeautifulSoup
from handed_in import COPIES, START, Submission

from torchbook import cpp
from torchbook.lab import course
from torchbook.lab.practice.checking import Verdict
from torchbook.workbook import cli
from torchbook.workbook.marking import class_page, command, running
from torchbook.workbook.marking.marksheet import Mark

EVE = "<img src=x onerror=alert(1)> `eve`"
IN_PLACE = "def halved(weights):\n    return weights.div_(2)  # </pre><script>alert(1)</script>"
SIZE = 1 + len(course.all_lessons()[1].exercises)


def guess(folder, text):
    entry = {"backup": {"guess": text, "answer": text}}
    (folder / ".torchbook").mkdir()
    record = {"version": 1, "exercises": {}, "predictions": entry}
    (folder / ".torchbook/progress.json").write_text(json.dumps(record))


def rows(page, id):
    return [[cell.text for cell in row.select("td")] for row in page.select(f"#{id} tbody tr")]


def test_the_page_shows_everyone_their_mistakes_and_their_guesses(workbook, capfd):
    Submission(START).solve("halved").save(workbook / "class/ann", "renamed.ipynb")
    for lesson in (START, COPIES):
        Submission(lesson).save(workbook / "class/ann")
    for name in ("bob/unpacked", EVE):
        Submission(START).answer("halved", IN_PLACE).save(workbook / "class" / name)
    (workbook / "class/cy").mkdir()
    (workbook / "class/cy/work.zip").touch()
    for name, text in {"ann": "[0.0, 0.0]", "bob/unpacked": "[1.0, 2.0]", EVE: "<script>"}.items():
        guess(workbook / "class" / name, text)
    assert cli.main(["check", "class", "--html", "page.html"]) == 1
    totals = {f"class/{name}": f"0 of {SIZE} passed" for name in (EVE, "ann", "bob/unpacked", "cy")}
    totals["class/ann"] = f"1 of {SIZE} passed"
    printed = capfd.readouterr().out.splitlines()
    assert printed[-6:-2] == [f"{name}: {total}" for name, total in totals.items()]

    page = BeautifulSoup((workbook / "page.html").read_text("utf-8"), "html.parser")
    assert not page.select("script, img, link")
    grid, stuck, guesses = (rows(page, id) for id in ("grid", "stuck", "guesses"))
    assert [row[:2] for row in grid[:-1]] == [
        [name, f"{totals[name][0]} of 1 passed"] for name in totals
    ]
    assert [row[2] for row in grid] == ["✗", "✓", "✗", "·", "1"]
    assert [row[0] for row in stuck] == [f"class/{name}" for name in (EVE, "bob/unpacked", "cy")]
    assert "archive" in stuck[2][1]
    (mistake,) = page.select("details")
    assert mistake.summary.text.startswith("2 × ") and mistake.text.count(IN_PLACE) == 2
    assert guesses == [["backup", "1 of 3", "1 × <script>, 1 × [1.0, 2.0]"]]


def test_help_is_judged_by_lesson_and_an_unreadable_notebook_counts_once():
    def marks(learner, *statuses):
        for lesson, status in zip(course.all_lessons()[1:], statuses, strict=False):
            for id in lesson.exercises:
                yield Mark(f"{learner}/{lesson.notebook}", id, status, "Why.", learner)

    everyone = [
        *marks("ann", "passed", "wrong", "unattempted"),
        *marks("bob", "passed", "passed", "unattempted"),
        *marks("cy", "passed", "passed", "unattempted"),
        *marks("di", "passed", "unattempted", "unattempted"),
        *(mark._replace(is_unread=True) for mark in marks("ed", "error")),
    ]
    page = BeautifulSoup(class_page.page(everyone), "html.parser")
    first, second = course.all_lessons()[1:3]
    stuck = dict(rows(page, "stuck"))
    assert list(stuck) == ["ann", "di", "ed"] and stuck["ed"].count("Why.") == 1
    assert stuck["ann"].startswith(f"{second.notebook}: fails") and "not begun" in stuck["di"]
    spans = [int(head["colspan"]) for head in page.select("th.lesson")]
    assert spans == [len(first.exercises), len(second.exercises)]
    assert [head["id"] for head in page.select("h3")] == list(second.exercises)


def test_ctrl_c_keeps_what_was_marked(tmp_path):
    Submission(START).solve("halved").save(tmp_path / "ann")
    Submission(START).answer("halved", "import time\ntime.sleep(600)").save(tmp_path / "bob")
    check = [sys.executable, "-m", "torchbook", "check", "--json", "--jobs=1", str(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def allow_ctrl_c():  # a shell's background job inherits "ignore"
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(check, preexec_fn=allow_ctrl_c, **pipes) as process:
        next(line for line in process.stderr if "[1/2]" in line)
        process.send_signal(signal.SIGINT)
        marks = json.loads(process.communicate(timeout=120)[0])
    assert [mark["status"] for mark in marks] == ["passed", "unmarked"]
    assert process.returncode == 130


def test_a_full_disk_or_a_missing_compiler_fails_no_learner(tmp_path, monkeypatch, capfd):
    async def mark(self, steps):
        return [
            (Verdict(x.id, "error", "It failed."), s.source) for s in steps for x in s.exercises
        ]

    def no_compiler():
        raise cpp.NoCompiler("Install clang.")

    def statuses():
        assert cli.main(["check", "--json", str(tmp_path)]) == 2
        return {mark["exercise"]: mark["status"] for mark in json.loads(capfd.readouterr().out)}

    Submission(COPIES).solve("with_row").save(tmp_path)
    monkeypatch.setattr(running._Sitting, "mark", mark)
    monkeypatch.setattr(command.toolchain, "find", no_compiler)
    assert statuses().items() >= {"with_row": "unmarked", "windows": "error"}.items()
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    assert set(statuses().values()) == {"unmarked"}


def test_a_page_that_cannot_be_written_is_refused_before_marking(tmp_path, capfd):
    Submission(START).save(tmp_path)
    assert cli.main(["check", str(tmp_path), "--html", str(tmp_path / "absent/page.html")]) == 2
    assert "Marking" not in capfd.readouterr().err
