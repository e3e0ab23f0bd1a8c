"""`torchbook export colab`: notebooks that each work alone, in a new Colab runtime."""

import base64
import re
import shutil
import tempfile
from pathlib import Path

from nbformat import v4

from ...lab import course
from .. import book, preparing
from . import destination, handout

_NOTE = """**On Colab, run the next cell first, and again in each new runtime.** It installs \
Torchbook, and starts to prepare C++. The first C++ cell may have to wait a few minutes for that.

To keep your answers, choose **File > Save a copy in Drive**. A new runtime has none of the old \
one's files: the installation, the prepared C++, `scratch/`, and your passes and guesses. Run your \
answers again to get the passes back. Each notebook has its own runtime, so `tb.progress()` counts \
only this one."""

# It does nothing where Torchbook is installed, as when a teacher marks the notebook.
_INSTALL = """# @title Install Torchbook
import importlib.metadata, subprocess, sys

source = {source!r}
if not any(importlib.metadata.distributions(name="torchbook")):
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--", source]
    pip = subprocess.run(command, capture_output=True, text=True)
    if pip.returncode:
        raise RuntimeError(f"Torchbook could not be installed from {{source}}.\\n{{pip.stderr}}")
    importlib.invalidate_caches()
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    subprocess.Popen([sys.executable, "-m", "torchbook", "doctor"], start_new_session=True, **quiet)
"""
_UNPACK = """
import base64, io, os, zipfile

if not os.path.exists({place!r}):  # the course's exercises and code
    zipfile.ZipFile(io.BytesIO(base64.b64decode({data!r}))).extractall({place!r})
"""


def export(out: Path, source: str) -> None:
    install = _INSTALL.format(source=_for_pip(source))
    with destination.replacing(out, "colab") as draft:
        handout.require_proved()
        first = (install + _own_course()).rstrip()
        for path in book.notebooks():
            notebook = book.without_outputs(preparing.for_readers(path))
            for cell in notebook.cells:
                if cell.cell_type == "markdown":  # Colab has no folder, and no heading anchors
                    cell.source = preparing.LINK.sub(r"\1", cell.source)
            notebook.cells[:0] = [
                v4.new_markdown_cell(_NOTE, id="colab-note"),
                v4.new_code_cell(first, id="colab-install", metadata={"cellView": "form"}),
            ]
            book.write(notebook, draft / book.name_of(path))


def _for_pip(source: str) -> str:
    """A bare name is refused, since pip would install whatever has that name on PyPI."""
    if re.search(r"\.(whl|zip|tar\.gz)([?#].*)?$", source):
        return source
    if re.match(r"(git\+)?(https?|ssh|file)://.", source):
        return f"git+{source.removeprefix('git+')}"
    raise book.WorkbookError(
        f"--from: expected a git URL such as https://HOST/torchbook.git, or the URL or path of a "
        f"wheel (.whl), found {source!r}"
    )


def _own_course() -> str:
    """Code that writes the students' copy of a teacher's course. The book needs none."""
    with tempfile.TemporaryDirectory() as work:
        preparing.keep_course(Path(work))
        if not (copy := Path(work, course.COPY)).exists():
            return ""
        packed = Path(shutil.make_archive(f"{work}/course", "zip", copy)).read_bytes()
    return _UNPACK.format(place=course.COPY, data=base64.b64encode(packed).decode())
