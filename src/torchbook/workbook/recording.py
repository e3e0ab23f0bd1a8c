"""Put the starters into one of the course's notebooks, run it, and keep its outputs."""

import subprocess
import tempfile
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from ..lab import cell_text, cpp
from ..lab.course import CourseError
from ..lab.display.widgets import WIDGET
from . import book, editions, preparing


def record(path: Path) -> None:
    """It runs in a new workbook, as a learner's does. If a cell fails, the file stays as it was."""
    notebook = book.without_outputs(preparing.with_starters(path))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if any(cell_text.is_cpp(cell.source) for cell in cells):
        cpp.run("")  # the one-off build, whose messages must not be recorded
    metadata = {**notebook.metadata, **book.METADATA, "torchbook": editions.stamp(notebook)}
    this_python = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook, km=this_python, timeout=600, record_timing=False, coalesce_streams=True
    )
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        preparing.keep_course(Path(folder))
        try:
            client.execute(cwd=folder, cleanup_kc=True, stderr=subprocess.DEVNULL)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            opening = cells[client.code_cells_executed - 1].source.strip().partition("\n")[0]
            cause = str(error).partition("\n")[0]
            if isinstance(error, CellExecutionError):
                cause = f"{error.ename}: {error.evalue}"
            raise CourseError(f"{path}: the cell that begins `{opening}` fails. {cause}") from None
    notebook.metadata = metadata
    for cell in cells:
        # A widget is gone with its kernel. Without its view, a reader is shown its still.
        for output in cell.outputs:
            output.get("data", {}).pop(WIDGET, None)
        cell.outputs = [output for output in cell.outputs if output.get("data", True)]
    book.write(notebook, path)
