"""What differs on Windows and on a Mac, imitated here. This does not replace a run on either."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from torchbook.support import files
from torchbook.workbook import cli, lab
from torchbook.workbook.export import destination
from torchbook.workbook.marking import command
from torchbook.workbook.marking.kernel import Kernel

# Only Torchbook's own modules are deceived, as torch and pathlib would not survive it.
AS_ON_WINDOWS = """
import builtins, importlib, pkgutil, types
real = builtins.__import__
CHANGED = {"os": {"name": "nt"}, "sys": {"platform": "win32"}}
ABSENT = "fcntl resource pwd grp pty termios fork killpg setsid getuid geteuid mkfifo uname".split()
ABSENT += "SIGKILL SIGALRM SIGHUP SIGBUS SIGPIPE SIGTRAP alarm MADV_HUGEPAGE".split()

def windows_import(name, globals=None, *rest, **named):
    module = real(name, globals, *rest, **named)
    if not (globals or {}).get("__name__", "").startswith("torchbook"):
        return module
    if name in ABSENT:
        raise ModuleNotFoundError(name)
    if name not in ("os", "sys", "signal", "mmap"):
        return module
    kept = {key: value for key, value in vars(module).items() if key not in ABSENT}
    return types.SimpleNamespace(**kept | CHANGED.get(name, {}))

builtins.__import__ = windows_import
import torch, torchbook as tb
from torchbook.workbook import cli
for found in pkgutil.walk_packages(tb.__path__, "torchbook."):
    if not found.name.endswith(("__main__", "nbgrader_config")):
        importlib.import_module(found.name)

cli.main(["init", "."])
for name in ("a.pt", "a.pt", "a.safetensors", "a.json"):
    tb.save_state({"w": torch.ones(2**20 if name == "a.pt" else 2)}, name)
    assert tb.load_state(name)["w"].all()
assert tb.check("halved", lambda x: None).status == "wrong"
assert tb.check("with_row", "int x;").message.startswith("C++ cells need")
assert not tb.cpp.available() and cli.main(["doctor"]) == 1
"""


def test_without_posix_all_imports_and_the_python_parts_work(tmp_path):
    script = [sys.executable, "-c", AS_ON_WINDOWS]
    result = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "WSL" in result.stdout, result.stderr
    assert "halved" in (tmp_path / ".torchbook/progress.json").read_text()
    assert not list(tmp_path.rglob(f"{files.DRAFT_PREFIX}*"))


def test_output_is_utf8_whatever_the_code_page(tmp_path, monkeypatch):
    (tmp_path / "Łucja.ipynb").write_text("damaged")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert cli.main(["check", "--csv", str(tmp_path / "Łucja.ipynb")]) == 1
    assert "Łucja" in sys.stdout.buffer.getvalue().decode()


def test_on_windows_lab_waits_for_jupyter_even_after_ctrl_c(workbook, monkeypatch):
    def jupyter(command):
        signal.raise_signal(signal.SIGINT)
        return 7

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "execv", None)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: None)
    monkeypatch.setattr(subprocess, "call", jupyter)
    monkeypatch.setattr(sys, "platform", "win32")
    handler = signal.getsignal(signal.SIGINT)
    try:
        with pytest.raises(BaseException) as ended:
            lab.start(workbook, "a.ipynb", [])
    finally:
        signal.signal(signal.SIGINT, handler)
    assert repr(ended.value) == "SystemExit(7)"


@pytest.mark.parametrize("platform, mode", [("win32", 0o777), ("darwin", 0o700)])
def test_a_draft_is_private_except_where_the_file_would_stay_so(
    tmp_path, monkeypatch, platform, mode
):
    modes, mkdir = [], Path.mkdir
    monkeypatch.setattr(Path, "mkdir", lambda path, mode: (modes.append(mode), mkdir(path)))
    monkeypatch.setattr(sys, "platform", platform)
    files.write_text("", tmp_path / "a")
    assert modes == [mode]


def test_marking_does_not_use_the_default_event_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(asyncio.events, "new_event_loop", None)
    (tmp_path / "a.ipynb").write_text("damaged")
    [mark] = command.check([tmp_path / "a.ipynb"], command.Settings())
    assert mark.status == "error"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no Unix sockets")
@pytest.mark.parametrize("length", [67, 90], ids=["as on a Mac", "longer"])
def test_a_marked_cell_has_room_for_a_dataloaders_socket(length):
    async def run(private):
        kernel = Kernel(private, private)
        try:
            await kernel.start()
            return await kernel.run("import tempfile; assert len(tempfile.gettempdir()) < 70", 60)
        finally:
            await kernel.stop()

    prefix = "x" * (length - len(tempfile.gettempdir()) - len("/12345678"))
    with tempfile.TemporaryDirectory(prefix=prefix) as private:
        assert asyncio.run(run(Path(private))) == ""


def test_a_look_in_finder_or_explorer_does_not_stop_the_next_export(tmp_path):
    for text in ("first", "second"):
        with destination.replacing(tmp_path, "slides") as draft:
            (draft / "decks").mkdir()
            (draft / "decks/a").write_text(text)
        (tmp_path / ".DS_Store").touch()
        (tmp_path / "decks/Thumbs.db").touch()
    assert (tmp_path / "decks/a").read_text() == "second"
