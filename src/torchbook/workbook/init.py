"""`torchbook init`: write the learner's own copy of the book, or update it."""

import hashlib
import itertools
import json
import shutil
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from ..lab.practice.progress import FOLDER
from . import book, editions


def init(folder: Path) -> dict[str, str]:
    """Write or update the copy in `folder`, and return what was done with each notebook."""
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    done = {}
    for source in book.notebooks():
        new, path = book.without_outputs(book.read(source)), folder / source.name
        new.metadata.torchbook = editions.stamp(new)
        if path.exists() or path.is_symlink():
            done[path.name] = _update(path, new)
        else:
            book.write(new, path)
            done[path.name] = "written"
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
        return "from a newer Torchbook, and left as it is. Upgrade Torchbook to work in it"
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
    """Torchbook 0.1 kept a digest of each whole notebook in `editions.json`. Nothing is added to
    that file, or 0.1 would take a newer notebook for its own and replace it."""
    cells = [(cell.cell_type, cell.source) for cell in notebook.cells if cell.source]
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads((path.parent / FOLDER / "editions.json").read_bytes())["notebooks"]
        return record[path.name] == hashlib.sha256(json.dumps(cells).encode()).hexdigest()
    return False
