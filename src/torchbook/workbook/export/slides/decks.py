"""`torchbook export slides`: one self-contained HTML deck for each lesson.

Here a notebook is cut into ideas. The browser, which alone knows how large the type comes out,
fits each idea on as few slides as it needs: see templates/layout.js.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from string import Template

import mistune
import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from ....lab import course
from ...book import lesson_notebooks
from .. import chapters, destination
from ..chapters import Chapter, Code, Output, Part, Prose, Question, Task
from . import plan

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass
class Idea:
    """What belongs on one slide, if it fits. Each item is the HTML of one block."""

    kind: str  # title, prose, rule, code, exercise, homework, question or answer
    heading: str
    body: list[str]
    lead: list[str] = field(default_factory=list)  # the words that introduce the body
    meaning: list[str] = field(default_factory=list)  # the words that explain its output
    anchor: str = ""

    def html(self) -> str:
        roles = {"lead": self.lead, "body": self.body, "meaning": self.meaning}
        blocks = [f'<div class="{role}">{b}</div>' for role, some in roles.items() for b in some]
        opening = f'<section data-kind="{self.kind}" data-anchor="{escape(self.anchor)}">'
        return f"{opening}<h2>{self.heading}</h2>{''.join(blocks)}</section>"


def export(out: Path) -> None:
    with destination.replacing(out, "slides") as draft:
        book = [chapters.read(path) for path in lesson_notebooks()]
        for chapter in book:
            (draft / f"{chapter.name}.html").write_text(deck(chapter), "utf-8")
        links = [f'<li><a href="{escape(c.name)}.html">{escape(c.title)}</a></li>' for c in book]
        index = _fill("index.html", title=escape(course.current().title), decks="\n".join(links))
        (draft / "index.html").write_text(index, "utf-8")


def deck(chapter: Chapter) -> str:
    return _fill(
        "deck.html",
        title=escape(chapter.title),
        ideas="\n".join(idea.html() for idea in ideas(chapter)),
        style=_read("deck.css") + HtmlFormatter(style="xcode").get_style_defs(".code"),
        script=_read("layout.js") + _read("navigation.js"),
    )


def ideas(chapter: Chapter) -> list[Idea]:
    found: list[Idea] = []
    heading = section = ""
    waiting: list[str] = []  # prose that may turn out to introduce what comes next
    explains: Idea | None = None  # the output that the next paragraph is about
    silent: Idea | None = None  # code with no output, which gets that paragraph if no cell does

    def flush() -> None:
        if silent and silent is found[-1] and not silent.meaning and _one_paragraph(waiting):
            silent.meaning.append(waiting.pop())
        if waiting:
            found.append(Idea("prose", heading, waiting.copy()))
            waiting.clear()

    parts, homework = plan.for_class(chapter)
    for kind, block in _blocks(parts):
        previous, explains = explains, None
        if not isinstance(block, str):
            new = _cell(block, heading, homework)
            new[0].lead, waiting[:] = waiting.copy(), []
            found += new
            explains = new[0] if isinstance(block, Code) and block.outputs else None
            silent = new[0] if isinstance(block, Code) and not block.outputs else None
            heading = section if isinstance(block, Task) else heading
        elif kind in ("h1", "h2", "h3", "h4", "h5", "h6"):
            flush()
            silent, heading = None, re.sub(r"</?h\d>", "", block).strip()
            section = section if heading.startswith("Exercise") else heading
            if kind == "h1":
                explains = Idea("title", heading, [])
                found.append(explains)
        elif kind == "blockquote":
            flush()
            found.append(Idea("rule", heading, [block]))
        elif previous and kind == "p" and not _announces(block):
            previous.meaning.append(block)
        else:
            # A list, table or formula stays with its paragraph, and an exercise with its text.
            follows = _one_paragraph(waiting) and (kind != "p" or _announces(waiting[0]))
            if not (follows or heading.startswith("Exercise")):
                flush()
            waiting.append(block)
    flush()
    return [idea for idea in found if not _is_bare_assert(idea)]


def _one_paragraph(blocks: list[str]) -> bool:
    return len(blocks) == 1 and blocks[0].startswith("<p>")


def _announces(paragraph: str) -> bool:
    return paragraph.endswith(":</p>")


def _blocks(parts: list[Part]) -> Iterator[tuple[str, str | Code | Task | Question]]:
    """Each cell, and the tag and HTML of each block of prose."""
    parse = mistune.create_markdown(renderer=None, plugins=["table"])
    render = mistune.create_markdown(escape=False, plugins=["table"]).renderer
    assert render is not None
    decks = "|".join(path.stem for path in lesson_notebooks())
    for part in parts:
        if isinstance(part, Prose):
            tokens, state = parse.parse(part.markdown)
            for token in tokens:
                assert isinstance(token, dict)
                if token["type"] == "block_code":
                    language = token.get("attrs", {}).get("info", "")
                    yield "pre", _listing(token["raw"], language)
                elif html := render([token], state).strip():
                    html = re.sub(rf'(href="(?:{decks}))\.ipynb', r"\1.html", html)
                    html = re.sub(r'<a href="[\w-]+\.ipynb[^>]*>(.*?)</a>', r"\1", html)
                    yield re.split(r"\W", html + " ")[1], html
        else:
            yield "cell", part


def _is_bare_assert(idea: Idea) -> bool:
    """A cell that only asserts, with no words about it, tells the room nothing."""
    lines = re.sub("<.*?>", "", "".join(idea.body)).splitlines()
    asserts = all(line.startswith(("assert ", " ", ")")) for line in lines if line)
    return idea.kind == "code" and asserts and not (idea.lead or idea.meaning)


def _cell(part: Code | Task | Question, heading: str, homework: set[str]) -> list[Idea]:
    if isinstance(part, Code):
        body = [_listing(part.source, part.language), *map(_output, part.outputs)]
        return [Idea("code", heading, body, anchor=part.anchor)]
    if isinstance(part, Task):
        starter = _listing(part.exercise.starter, part.language)
        kind = "homework" if part.exercise.id in homework else "exercise"
        return [Idea(kind, heading, [starter], anchor=part.anchor)]
    code = _listing(part.prediction.code, part.language)
    asked = [part.question_html(), code, part.options_html()]
    # The reasons against the other options are for the room to give.
    card = re.sub(r"<details>.*</details>", "", part.answer_html(), flags=re.DOTALL)
    answered = [code, part.options_html(marked=True), f'<div class="picture">{card}</div>']
    return [
        Idea("question", heading, asked, anchor=part.anchor),
        Idea("answer", heading, answered, anchor=part.anchor),
    ]


def _listing(source: str, language: str) -> str:
    lexer = get_lexer_by_name(language if language in ("python", "cpp") else "text")
    marked = pygments.highlight(source, lexer, HtmlFormatter(nowrap=True))
    return _lines(f"code {lexer.aliases[0]}", marked, source)


def _output(output: Output) -> str:
    if output.html is None:
        return _lines("output printed", escape(output.text), output.text)
    return f'<div class="output picture">{output.html}</div>'


def _lines(classes: str, html: str, text: str) -> str:
    """One element for each line, so that a long listing can go on to another slide."""
    lines = "".join(
        f"<span>{line}\n</span>" if line else '<span class="blank">\n</span>'
        for line in html.rstrip("\n").split("\n")
    )
    # Longer lines than these wrap, and so do not set the size of the type.
    columns = max([1, *(len(line) for line in text.split("\n") if len(line) <= 104)])
    return f'<pre class="{classes}" style="--columns:{columns}">{lines}</pre>'


def _fill(template: str, **values: str) -> str:
    return Template(_read(template)).substitute(values)


def _read(template: str) -> str:
    return (_TEMPLATES / template).read_text("utf-8")
