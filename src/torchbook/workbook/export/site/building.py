"""`torchbook export site`: the lessons and the manual, built by Sphinx, for reading offline."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

from ....lab import course
from ... import book
from .. import chapters, destination
from ..chapters import Chapter, Prose
from . import pages, passages, search
from .passages import Passage

_NEEDED = ("sphinx", "myst_parser", "furo")
_CODE_OR_LINK = re.compile(
    r"^(`{3,}).*?^\1$|`[^`\n]*`|(?<!!)\[((?:`[^`\n]*`|[^\[\]`])*)\]\(([^)\s]+)\)", re.M | re.S
)


def export(out: Path) -> None:
    if missing := [name for name in _NEEDED if importlib.util.find_spec(name) is None]:
        raise book.WorkbookError(
            f"the site is built with {', '.join(missing)}, which this Python lacks. In "
            "Torchbook's folder, run: pip install '.[site]'"
        )
    with (
        destination.replacing(out, "site") as draft,
        tempfile.TemporaryDirectory(prefix="torchbook-") as work,
    ):
        source = Path(work, "source").resolve()
        _write_sources(source)
        command = [sys.executable, "-m", "sphinx", "-q", "--no-color", "-d", f"{work}/trees"]
        built = subprocess.run([*command, source, draft], capture_output=True, text=True)
        said = built.stderr.replace(f"{source}{os.sep}", "")
        if built.returncode:
            raise book.WorkbookError(f"Sphinx could not build the site:\n{said[-3000:]}")
        sys.stderr.write(said)


def _write_sources(source: Path) -> None:
    """Folders are named as in the repository, so that relative links keep their meaning."""
    shutil.copytree(Path(__file__).with_name("templates"), source, copy_function=shutil.copyfile)
    shutil.copytree(book.shipped("docs"), source / "docs", copy_function=shutil.copyfile)
    lessons = [chapters.read(path) for path in book.notebooks()]
    (source / "notebooks").mkdir()
    for chapter in lessons:
        (source / "notebooks" / f"{chapter.name}.md").write_text(pages.lesson(chapter), "utf-8")
    manual = sorted(source.glob("docs/*.md"))
    current = course.current()
    (source / "title.txt").write_text(escape(current.title, quote=False), "utf-8")
    _fill(
        source / "index.md",
        title=re.sub(r"[\\`*_\[\]<>&#]", r"\\\g<0>", " ".join(current.title.split())),
        description=current.description,
        contents="\n".join(f"- [](notebooks/{chapter.name}.md)" for chapter in lessons),
        lessons="\n".join(f"notebooks/{chapter.name}" for chapter in lessons),
        manual="\n".join(f"docs/{page.stem}" for page in manual),
    )
    for page in source.rglob("*.md"):
        page.write_text(_with_site_links(page, source), "utf-8")

    found = [passage for chapter in lessons for passage in passages.of("notebooks", chapter)]
    _fill(source / "symptoms.md", entries=_index(found, lambda p: p.symptoms))
    _fill(source / "errors.md", entries=_index(found, lambda p: p.errors))
    for page in manual:
        text = page.read_text("utf-8")
        title = text.partition("\n")[0].lstrip("# ")
        found += passages.of("docs", Chapter(page.stem, title, [Prose(text)]))
    (source / "static" / "index.js").write_text(search.script(found), "utf-8")


def _with_site_links(page: Path, source: Path) -> str:
    """Links to notebooks go to their pages. One to a file that the site lacks becomes its text."""

    def rewrite(found: re.Match[str]) -> str:
        _, words, target = found.groups()
        if target is None or re.match(r"\w+:", target):
            return found[0]
        file, mark, place = target.partition("#")
        file = re.sub(r"\.ipynb$", ".md", file)
        path = (page.parent / file if file else page).resolve()
        if not (path.is_file() and path.is_relative_to(source)):
            return words
        slug = re.sub(r"[^\w-]", "", place.lower())
        return f"[{words}]({file}{mark}{slug})"

    return _CODE_OR_LINK.sub(rewrite, page.read_text("utf-8"))


def _index(found: list[Passage], labels: Callable[[Passage], list[str]]) -> str:
    sections = []
    for title, some in groupby(found, lambda passage: passage.title):
        if items := "".join(passage.html(label) for passage in some for label in labels(passage)):
            sections += [f"## {title}", pages.raw(f'<ul class="entries">{items}</ul>')]
    return "\n\n".join(sections)


def _fill(page: Path, **values: str) -> None:
    page.write_text(Template(page.read_text("utf-8")).substitute(values), "utf-8")
