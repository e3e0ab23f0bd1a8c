"""`torchbook init`: write the learner's own copy of the book, or update it."""

import hashlib
import itertools
import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from ..lab import course
from ..lab.practice.progress import FOLDER
from ..support.files import write_text
from . import book, editions, preparing

_ORIGIN = f"{FOLDER}/course-origin.txt"  # the folder from which a workbook has its course


def choose_course(folder: Path, named: Path | None) -> None:
    """The named course, or else the workbook's: from where it came, or else the workbook's copy."""
    has_copy = (folder / course.COPY).is_dir()
    course.use(named or (folder if has_copy else course.BOOK))
    if has_copy and not named and (folder / _ORIGIN).is_file():
        try:
            course.use(Path((folder / _ORIGIN).read_text("utf-8")))
            for path in book.notebooks():
                preparing.with_starters(path)
        except (course.CourseError, OSError) as error:
            print(f"The course is not updated. {error}", file=sys.stderr)
            course.use(folder)


def remember_origin(folder: Path) -> None:
    if course.home() not in (course.BOOK, (folder / course.COPY).resolve()):
        write_text(str(course.home()), folder / _ORIGIN)


def init(folder: Path) -> dict[str, str]:
    """Write or update the copy in `folder`, and return what was done with each notebook."""
    if (folder / course.NAME).exists():
        raise book.WorkbookError(
            f"{folder} is a course. For a workbook, run: torchbook init OTHER --course {folder}"
        )
    notebooks = {book.name_of(path): preparing.for_readers(path) for path in book.notebooks()}
    preparing.keep_course(folder)
    done = {}
    for name, new in notebooks.items():
        if (path := folder / name).exists() or path.is_symlink():
            done[name] = _update(path, book.without_outputs(new))
        else:
            book.write(book.without_outputs(new), path)
            done[name] = "written"
    return done


def _update(path: Path, new: NotebookNode) -> str:
    try:
        theirs = book.read(path)
        old = editions.handed_out(theirs, path.name)
        is_newer = old["edition"] > new.metadata.torchbook["edition"]
        own = [] if _is_as_recorded(theirs, path) else editions.typed(theirs, new, old["cells"])
    except OSError as error:
        return f"cannot be read, and left as it is ({error.strerror})"
    except Exception:  # nbformat raises many kinds
        return "damaged, and left as it is. Rename it to get a fresh copy"
    if old["cells"] == new.metadata.torchbook["cells"]:
        return "kept, with your edits" if own else "up to date"
    if is_newer:
        return "from a newer Torchbook or handout, and left as it is. Upgrade to work in it"
    if own:
        new.cells = editions.merged(theirs, new, old["cells"])
    new.metadata = {**new.metadata, **theirs.metadata, "torchbook": new.metadata.torchbook}
    try:
        earlier = _keep(path)
        book.write(book.without_outputs(new), path.resolve())
    except OSError as error:
        return f"not updated, as it cannot be written ({error.strerror})"
    carried = f", with {len(own)} of your cells carried over" if own else ""
    return f"updated{carried}. The old file is {earlier.relative_to(path.parent)}"


def _keep(path: Path) -> Path:
    """Copy a notebook into a hidden folder, which marking ignores."""
    (folder := path.parent / FOLDER / "earlier").mkdir(exist_ok=True)
    names = (folder / f"{path.stem}-{number}.ipynb" for number in itertools.count(1))
    return shutil.copyfile(path, next(name for name in names if not name.exists()))


def _is_as_recorded(notebook: NotebookNode, path: Path) -> bool:
    """The first release kept a digest of each whole notebook in `editions.json`."""
    cells = [(cell.cell_type, cell.source) for cell in notebook.cells if cell.source]
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads((path.parent / FOLDER / "editions.json").read_bytes())["notebooks"]
        return record[path.name] == hashlib.sha256(json.dumps(cells).encode()).hexdigest()
    return False
