"""The one writer: all or nothing, and it removes the drafts of killed writers only."""

import os
import subprocess
import sys

import pytest

from torchbook.support import files

WRITER = """
import pathlib, sys
from torchbook.support.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("theirs")
    print(flush=True)
    sys.stdin.readline()
"""


def start_writer(path):
    command = [sys.executable, "-c", WRITER, path]
    writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write_text("old", tmp_path / "a")
    with pytest.raises(UnicodeEncodeError):
        files.write_text("new \ud800", tmp_path / "a")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_the_draft_of_a_killed_writer_is_removed_after_a_day(tmp_path):
    with start_writer(tmp_path / "a") as writer:
        writer.kill()
    (tmp_path / ".torchbook-export.json").touch()
    for entry in tmp_path.iterdir():
        os.utime(entry, (0, 0))
    assert len(os.listdir(tmp_path)) == 2
    files.write_text("ours", tmp_path / "b")
    assert sorted(os.listdir(tmp_path)) == [".torchbook-export.json", "b"]


def test_writers_do_not_disturb_each_other(tmp_path):
    with start_writer(tmp_path / "a") as writer:
        files.write_text("ours", tmp_path / "a")
        writer.communicate(b"\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "theirs"}
