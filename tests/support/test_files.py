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


def make_old(folder):
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    files.write_text("old", tmp_path / "a")
    with pytest.raises(UnicodeEncodeError):
        files.write_text("new \ud800", tmp_path / "a")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_the_draft_of_a_killed_writer_is_removed(tmp_path):
    with start_writer(tmp_path / "a") as writer:
        writer.kill()
    assert len(os.listdir(tmp_path)) == 1
    files.write_text("ours", tmp_path / "b")
    assert os.listdir(tmp_path) == ["b"]


def test_the_draft_of_a_live_writer_is_kept_however_old(tmp_path):
    with start_writer(tmp_path / "a") as writer, files.replacing(tmp_path / "b") as draft:
        make_old(tmp_path)
        files.write_text("ours", tmp_path / "a")
        draft.write_text("in this process")
        writer.communicate(b"\n")
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert written == {"a": "theirs", "b": "in this process"}


def test_drafts_of_the_first_release_have_no_lock_and_go_by_age(tmp_path):
    theirs = [".torchbook-notes.tmp", ".torchbook-export.json", ".draft-chapter1/mine.ipynb"]
    drafts = [".torchbook-0123456789abcdef.tmp", ".torchbook-42949672951234567890.tmp"]
    drafts += [".torchbook-draft-ab_12xyz/new", ".draft-ab_12xyz/a.ipynb"]
    for name in theirs + drafts:
        (tmp_path / name).parent.mkdir(0o700, exist_ok=True)
        (tmp_path / name).touch()
    files.write_text("", tmp_path / "a.ipynb")
    assert all((tmp_path / name).exists() for name in theirs + drafts)
    make_old(tmp_path)
    files.write_text("", tmp_path / "a.ipynb")
    assert set(os.listdir(tmp_path)) == {"a.ipynb", *(name.split("/")[0] for name in theirs)}
