"""A course as a teacher makes it, and the links of an export that lead nowhere."""

import contextlib
import functools
import json
import re
from urllib.parse import unquote, urlsplit

from nbformat import v4

from torchbook.lab import course
from torchbook.workbook import book, new

TITLE = """R&D: "a < b" isn't 5 > 3"""
SECRETS = ["quagga", "okapi", "dikdik"]  # words of the solution, explanation and hidden check
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@contextlib.contextmanager
def teachers_course(folder):
    """Lesson 0, which links to all the others, and a lesson with homework and a plot."""
    try:
        new.new(folder)
        settings = f'title = {json.dumps(TITLE)}\nlessons = ["00_start_here", "my_lesson"]\n'
        (folder / "course.toml").write_text(settings)
        [file] = folder.rglob("*_my_exercise.py")
        text = file.read_text().replace("[0].clone()", "[0].clone()  # quagga")
        text = text.replace("# %% explanation\n", "# %% explanation\n# okapi\n")
        file.write_text(f"{text}\n\n# %% hidden\ndef check(answer):\n    assert answer, 'dikdik'\n")
        notebook = book.read(folder / "my_lesson.ipynb")
        links = "[kept](00_start_here.ipynb#A-picture), [cut](06_capstone.ipynb), [data](data.csv)"
        notebook.cells[0].source = f"# {TITLE}\n\n{links}"
        plot = v4.new_output("display_data", {"image/png": PIXEL, "text/plain": "<Figure>"})
        notebook.cells.append(v4.new_code_cell("plot()", outputs=[plot]))
        book.write(notebook, folder / "my_lesson.ipynb")
        course.use(folder)
        yield
    finally:
        course.use(course.BOOK)


@functools.cache
def _places(file):
    """The ids in a page. A deck is also entered by a heading, with hyphens for its spaces."""
    html = file.read_text("utf-8")
    headings = [
        re.sub("<.*?>", "", h).replace(" ", "-") for h in re.findall("<h2>(.*?)</h2>", html)
    ]
    return {"", *re.findall(r' (?:id|data-anchor)="(.*?)"', html), *headings}


def dead_links(folder, pages=None):
    dead = []
    for file, html in (pages or {f: f.read_text("utf-8") for f in folder.rglob("*.html")}).items():
        for link in map(urlsplit, re.findall(r'<a [^>]*?href="(.*?)"', html)):
            there = (file.parent / unquote(link.path)).resolve() if link.path else file
            if not (link.scheme or there.is_file() and unquote(link.fragment) in _places(there)):
                dead.append((file.name, link.geturl()))
    return dead
