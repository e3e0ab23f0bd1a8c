"""`torchbook new`: a course that works as it stands, for a teacher to change."""

import json
import shutil
from pathlib import Path
from string import Template

from nbformat import v4

from ..lab import course
from ..support.files import draft_folder
from . import book, preparing

_TEMPLATE = Path(__file__).with_name("new_course")
_CELLS = {
    "title": "# My lesson\n\nChange this notebook, and the files in `lessons/my_lesson/`. Then run "
    "`torchbook verify` on this folder.",
    "setup-0": "# Set-up\nimport torch\n\nimport torchbook as tb\n\n%load_ext torchbook",
    "about-prediction": "## A prediction\n\nGuess first, and then see the code run.",
    "predict-my_prediction": 'tb.predict("my_prediction")',
    "about-python": "## Exercise: a copy of one row\n\nReturn the first row of `matrix`, in memory "
    "of its own.",
    "exercise-my_exercise": "",
    "about-cpp": "## Exercise: zeros in place\n\nSet every element of the caller's tensor to 0.",
    "exercise-my_cpp_exercise": "",
}


def new(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise book.WorkbookError(f"{folder}: expected a new or empty folder for the course.")
    folder.mkdir(parents=True, exist_ok=True)
    with draft_folder(folder) as work:
        no_caches = shutil.ignore_patterns("__pycache__")
        draft = shutil.copytree(_TEMPLATE, work / "new", False, no_caches, shutil.copyfile)
        ours = course.read(course.BOOK)
        settings = Template((draft / course.NAME).read_text("utf-8")).substitute(
            lessons="\n".join(f'    "{lesson.notebook}",' for lesson in ours.lessons),
            reference=json.dumps([path.stem for path in ours.reference]),
        )
        (draft / course.NAME).write_text(settings, "utf-8")
        cells = [
            (v4.new_markdown_cell if id.startswith(("title", "about")) else v4.new_code_cell)(
                source, id=id
            )
            for id, source in _CELLS.items()
        ]
        path = draft / "my_lesson.ipynb"
        book.write(v4.new_notebook(cells=cells, metadata=book.METADATA), path)
        course.use(draft)
        book.write(preparing.with_starters(course.home() / path.name), path)
        for entry in sorted(draft.iterdir()):
            entry.rename(folder / entry.name)
    course.use(folder)
