"""Whose notebooks are these? A learner is a folder that holds lessons, however deep it lies.

Two learners are never merged. So a renamed notebook is a learner of its own where its folder could
be a class: the one that was named, or one that holds two notebooks of one lesson.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from .. import book
from .submission import Submission

Learners = dict[Path, list[Submission]]
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


def find(paths: Iterable[Path]) -> Learners:
    """Each learner, with their notebooks. One who handed in none is listed too."""
    found: Learners = {}
    seen: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise book.WorkbookError(f"{path}: expected a notebook or a folder, found nothing")
        if path.is_dir():
            some = _in_folder(path, is_named=True)
        else:
            some = {path.parent if _has_its_name(path) else path: [Submission.read(path)]}
        for learner, own in some.items():
            # Two learners' links to one file are two submissions.
            new = {one.path.parent.resolve() / one.path.name: one for one in own}
            if not own or new.keys() - seen:
                found.setdefault(learner, []).extend(new[key] for key in new if key not in seen)
            seen |= new.keys()
    return found


def _in_folder(folder: Path, is_named: bool = False) -> Learners:
    try:
        entries = sorted(filter(_is_visible, folder.iterdir()))
        folders = [entry for entry in entries if entry.is_dir() and not _leads_up(entry)]
    except OSError:
        return {folder: [Submission.read(folder)]}  # which gives the reason
    files = [e for e in entries if e.suffix.lower() == ".ipynb" and e not in folders]
    notebooks = list(map(Submission.read, files))
    own = [one for one in notebooks if one.lesson or one.trouble]
    renamed = [one for one in own if not _has_its_name(one.path)]
    begun = [one.lesson for one in own if one.lesson and (one in renamed or not one.is_untouched)]
    others: Learners = {}
    if renamed and (is_named or any(begun.count(lesson) > 1 for lesson in begun)):
        others = {one.path: [one] for one in notebooks if not _has_its_name(one.path)}
        own = [one for one in own if one not in renamed]
    below = {entry: _in_folder(entry) for entry in folders}
    for entry in filter(_has_its_name, folders):  # nbgrader has a folder for each lesson
        if entry in below[entry]:
            own += below[entry].pop(entry)
            others |= below.pop(entry)
    for some in below.values():
        others |= some
    if others or (is_named and not own):  # a class, in which all else is somebody's too
        nothing = [entry for entry, some in below.items() if not some]
        if is_named or len(others) > 1:  # beside one workbook, an archive is where it came from
            nothing += [entry for entry in entries if entry.suffix.lower() in _ARCHIVES]
        others |= {entry: [] for entry in nothing}
    return ({folder: own} if own else {}) | dict(sorted(others.items()))


def _has_its_name(path: Path) -> bool:
    """The name that it was handed out with, or the one that JupyterLab gives to a duplicate."""
    return re.sub(r"-Copy\d+$", "", path.stem) in {source.stem for source in book.notebooks()}


def _is_visible(entry: Path) -> bool:
    return not entry.name.startswith((".", "__MACOSX", "__pycache__")) and entry.name != "scratch"


def _leads_up(folder: Path) -> bool:
    """Whether this is a link that the search must not follow, or it would never end."""
    above = {above for parent in folder.parents for above in (parent / "_").resolve().parents}
    return folder.is_symlink() and folder.resolve() in above
