"""`torchbook lab`: open JupyterLab on a workbook, where the learner left off."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..lab.practice.progress import FOLDER
from . import book


def last_worked_in(folder: Path) -> str:
    """The name of the lesson that was saved last with a cell run, or else of the first lesson."""
    files = [folder / book.name_of(path) for path in book.notebooks()]
    readable = [file for file in files if file.is_file() and os.access(file, os.R_OK)]
    started = [file for file in readable if b'"output_type"' in file.read_bytes()]
    return max(started, key=lambda file: file.stat().st_mtime, default=files[0]).name


def start(folder: Path, notebook: str, options: Sequence[str]) -> NoReturn:
    """Become JupyterLab. It shows the tabs that were open last time, or else `notebook`."""
    sys.stdout.flush()
    os.chdir(folder)
    # Have kernels and terminals use this Python, though its environment may not be activated.
    _put_first("PATH", Path(sys.executable).parent)
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    # The kernel that is described there loads the extension before any cell is run.
    _put_first("JUPYTER_PATH", Path(__file__).with_name("jupyter"))
    if os.access(FOLDER, os.W_OK):
        os.environ.setdefault("JUPYTERLAB_WORKSPACES_DIR", os.path.abspath(f"{FOLDER}/tabs"))
    tabs = Path(os.environ.get("JUPYTERLAB_WORKSPACES_DIR", f"{FOLDER}/tabs"))
    has_tabs = any(b'"notebook:' in file.read_bytes() for file in tabs.glob("default-*"))
    command = [sys.executable, "-m", "jupyterlab", *options]
    if not (has_tabs or any("default_url" in option for option in options)):
        command.append(f"--LabApp.default_url=/lab/tree/{notebook}")
    # The C++ cache is built meanwhile. A cell that needs it sooner waits, and shows the progress.
    subprocess.Popen([sys.executable, "-m", "torchbook", "doctor"], stdin=subprocess.DEVNULL)
    if sys.platform == "win32":  # where exec would give the prompt back while the server runs
        # Ctrl-C reaches Jupyter too. Left to Python, it would kill Jupyter before its kernels end.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _put_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))
