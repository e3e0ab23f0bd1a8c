import subprocess
import sys

import pytest

from torchbook.lab.practice import progress

VERSION_1 = """{"version": 1, "exercises": {"halved": {"status": "passed"}},
"predictions": {"backup": {"guess": "[1.0, 2.0]", "answer": "[0.0, 0.0]"}}}"""


@pytest.fixture
def file(workbook):
    return workbook / ".torchbook" / "progress.json"


def test_a_version_1_file_opens_whole(file):
    file.write_text(VERSION_1)
    progress.note_exercise("windows", "wrong")
    record = progress.read()
    assert record["exercises"] == {"halved": {"status": "passed"}, "windows": {"status": "wrong"}}
    assert record["predictions"]["backup"] == {"guess": "[1.0, 2.0]", "answer": "[0.0, 0.0]"}


def test_two_kernels_at_once_lose_nothing(workbook):
    notes = "from torchbook.lab.practice import progress as p\n"
    notes += "print(flush=True); name = input()\n"
    notes += "for i in range(60): p.note_exercise(f'{name}{i}', 'passed')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    kernels = [subprocess.Popen([sys.executable, "-c", notes], **pipes) for _ in range(2)]
    for kernel in kernels:
        kernel.stdout.readline()
    for name, kernel in zip("ab", kernels, strict=True):
        print(name, file=kernel.stdin, flush=True)
    for kernel in kernels:
        kernel.communicate()
    assert len(progress.read()["exercises"]) == 120


def test_each_damaged_file_is_kept_aside(file, capsys):
    damaged = [b"", b"\xff\x00", VERSION_1[:50].encode(), b"[]", b'{"version": 1}']
    damaged.append(VERSION_1.replace('"passed"', "7").encode())
    for number, content in enumerate(damaged, 1):
        file.write_bytes(content)
        progress.note_exercise("halved", "wrong")
        assert file.with_name(f"progress.damaged-{number}.json").read_bytes() == content
        assert progress.read()["exercises"] == {"halved": {"status": "wrong"}}
        assert "was damaged" in capsys.readouterr().err


def test_a_newer_file_is_left_alone(file, capsys):
    file.write_text('{"version": 2}')
    progress.note_exercise("halved", "passed")
    assert file.read_text() == '{"version": 2}' and "newer Torchbook" in capsys.readouterr().err


def test_a_folder_that_cannot_be_written_does_not_stop_the_lesson(file, capsys):
    progress.home().rmdir()
    progress.home().write_text("a file in the way")
    progress.note_exercise("halved", "passed")
    assert "not being saved" in capsys.readouterr().err


def test_progress_is_read_where_no_lock_can_be_made(file, capsys):
    file.write_text(VERSION_1)
    file.with_name("progress.lock").mkdir()  # as in a read-only folder, even for root
    assert progress.read()["exercises"] == {"halved": {"status": "passed"}}
    assert capsys.readouterr().err == ""
