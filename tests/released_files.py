"""A learner's workbook as release 0.1.0 wrote it, with that release's solutions on request."""

import json
import shutil
from pathlib import Path

import nbformat

DATA = Path(__file__).parent / "released" / "data"
NOTEBOOKS = sorted(path.name for path in (DATA / "workbook").glob("*.ipynb"))
SOLUTIONS = json.loads((DATA / "solutions.json").read_text("utf-8"))  # cells' texts, by cell id
EXERCISES = [id.removeprefix("exercise-") for id in SOLUTIONS]


def copy_workbook(folder, solved=()):
    shutil.copytree(DATA / "workbook/dot-torchbook", folder / ".torchbook", dirs_exist_ok=True)
    for name in NOTEBOOKS:
        notebook = nbformat.read(DATA / "workbook" / name, as_version=4)
        for cell in notebook.cells:
            if cell.id.removeprefix("exercise-") in solved:
                cell.source = SOLUTIONS[cell.id]
        nbformat.write(notebook, folder / name)
    return folder
