import os
import time

import browser
from nbformat import v4

from torchbook.workbook import book, lab
from torchbook.workbook.init import init


def test_jupyterlab_is_up_while_the_compiler_is_still_at_work(tmp_path, monkeypatch):
    compiler, busy = tmp_path / "c++", tmp_path / "busy"
    compiler.write_text(f"#!/bin/sh\ntouch '{busy}'\nwhile [ -e '{busy}' ]; do sleep 0.1; done\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    try:
        with browser.server(tmp_path):
            deadline = time.monotonic() + 120
            while not busy.exists() and time.monotonic() < deadline:
                time.sleep(0.1)
            assert busy.exists() and "PROBLEM" not in (tmp_path / "log").read_text()
    finally:
        compiler.unlink()
        busy.unlink(missing_ok=True)


def test_with_no_saved_tabs_the_lesson_that_was_run_last_is_opened(tmp_path):
    names = list(init(tmp_path))
    assert lab.last_worked_in(tmp_path) == names[0]
    for name, saved in [(names[1], 200), (names[2], 100)]:
        cell = v4.new_code_cell("print()", outputs=[v4.new_output("stream", text="\n")])
        book.write(v4.new_notebook(cells=[cell]), tmp_path / name)
        os.utime(tmp_path / name, (saved, saved))
    assert lab.last_worked_in(tmp_path) == names[1]
