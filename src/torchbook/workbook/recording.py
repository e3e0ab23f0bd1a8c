"""`make record`: put the starters into the notebooks, run them, and keep their outputs."""

import sys
import tempfile
from pathlib import Path

from nbclient import NotebookClient

from ..lab import course
from ..lab.display.widgets import WIDGET
from ..lab.practice.progress import FOLDER
from . import book, editions

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


def record(path: Path) -> None:
    notebook = book.read(path)
    for cell in notebook.cells:
        if exercise := course.exercise_in(cell):
            cell.source = exercise.cell(exercise.starter)
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        Path(folder, FOLDER).mkdir()
        client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder)
    notebook.metadata = {**_METADATA, "torchbook": editions.stamp(notebook)}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # A widget is gone with its kernel. Without its view, a reader is shown its still.
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET, None)
            cell.outputs = [output for output in cell.outputs if output.get("data", True)]
    book.write(notebook, path)


if __name__ == "__main__":
    for path in [Path(argument) for argument in sys.argv[1:]] or book.notebooks():
        print(f"recording {path.name}", flush=True)
        record(path)
