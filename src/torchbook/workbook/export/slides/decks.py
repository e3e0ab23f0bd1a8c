"""`torchbook export slides`: one self-contained HTML deck for each lesson.

Here a notebook is cut into ideas. The browser, which alone knows how large the type comes out,
fits each idea on as few slides as it needs: see templates/layout.js.
"""

import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from string import Template

import mistune
import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from ....lab import course
from ...book import WorkbookError, lesson_notebooks
from .. import chapters, destination
from ..chapters import Chapter, Code, Output, Prose, Question, Task
from . import plan

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass
class Idea:
    """What belongs on one slide, if it fits. Each item is the HTML of one block."""

    kind: str  # title, prose, rule, code, exercise, homework, question or answer
    heading: str
    body: list[str]
    lead: list[str] = field(default_factory=list)  # the words that introduce the body
    meaning: list[str] = field(default_factory=list)  # the words that explain it
    anchor: str = ""
    step: str = ""  # the one at which its stepper stands, if it is about one step

    def html(self) -> str:
        roles = {"lead": self.lead, "body": self.body, "meaning": self.meaning}
        blocks = [f'<div class="{role}">{b}</div>' for role, some in roles.items() for b in some]
        data = (
            f'data-kind="{self.kind}" data-anchor="{escape(self.anchor)}" data-step="{self.step}"'
        )
        return f"<section {data}><h2>{self.heading}</h2>{''.join(blocks)}</section>"


@dataclass
class _Text:
    """A heading, a quotation, or a paragraph with the lists, tables and listings under it."""

    tag: str
    blocks: list[str]
    step: str = ""  # from a comment `<!-- step 3 -->` above it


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
        ideas=chapters.linked("\n".join(map(Idea.html, ideas(chapter))), lesson_notebooks()),
        style=_read("deck.css") + HtmlFormatter(style="xcode").get_style_defs(".code"),
        script=_read("layout.js") + _read("navigation.js"),
    )


def ideas(chapter: Chapter) -> list[Idea]:
    """A paragraph explains the cell above it, or introduces the one below, or stands alone."""
    parts, homework = plan.for_class(chapter)
    items = [
        item for part in parts for item in (_texts(part) if isinstance(part, Prose) else [part])
    ]
    found: list[Idea] = []
    lead: list[str] = []
    heading = section = ""
    for at, item in enumerate(items):
        above, below = items[at - 1], [*items[at + 1 :], _Text("end", [])]
        beyond = next(later for later in below if not isinstance(later, _Text) or later.tag != "p")
        introduces = not isinstance(below[0], _Text) or isinstance(beyond, Task)
        under_output = isinstance(above, Code | Task) and above.outputs
        if not isinstance(item, _Text):
            new = _cell(item, heading, homework)
            new[0].lead, lead = lead, []
            found += new
            heading = section if isinstance(item, Task) else heading
        elif item.tag.startswith("h"):
            heading = re.sub(r"</?h\d>", "", item.blocks[0])
            section = section if heading.startswith("Exercise") else heading
            found += [Idea("title", heading, [])] if item.tag == "h1" else []
        elif item.tag == "blockquote":
            found.append(Idea("rule", heading, item.blocks))
        elif item.step:
            stepper = _stepper(chapter, found, int(item.step))
            found.append(Idea("code", heading, [stepper], meaning=item.blocks, step=item.step))
        elif isinstance(above, _Text) and above.tag == "h1":
            found[-1].body += item.blocks
        elif under_output or (isinstance(above, Code) and not introduces):
            found[-1].meaning += item.blocks
        elif introduces:
            lead += item.blocks
        else:
            found.append(Idea("prose", heading, item.blocks))
    return found


def _texts(prose: Prose) -> list[_Text]:
    # The author's HTML is trusted, and mistune would take `a.ipynb#Part-1:-Title` for a protocol.
    renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True)
    mistune.create_markdown(renderer=renderer, plugins=["table"])  # teaches it to write tables
    tokens, state = mistune.create_markdown(renderer=None, plugins=["table"]).parse(prose.markdown)
    texts: list[_Text] = []
    step = ""
    for token in tokens:
        assert isinstance(token, dict)
        html = renderer([token], state).strip()
        if token["type"] == "block_code":
            html = _listing(token["raw"], token.get("attrs", {}).get("info", ""))
        if mark := re.fullmatch(r"<!--\s*step (\d+)\s*-->", html):
            step = mark[1]
        elif opening := re.match(r"<(h\d|blockquote|p)>", html):
            texts.append(_Text(opening[1], [html], step))
            step = ""
        elif html and texts and texts[-1].tag == "p":
            texts[-1].blocks.append(html)
        elif html:
            texts.append(_Text("p", [html]))
    return texts


def _stepper(chapter: Chapter, earlier: list[Idea], step: int) -> str:
    steppers = [block for idea in earlier for block in idea.body if "<form data-steps" in block]
    if not (steppers and 1 <= step <= steppers[-1].count('type="radio"')):
        raise WorkbookError(
            f"{chapter.name}: a paragraph is marked `step {step}`, but the last stepper that is "
            "recorded above it has no such step."
        )
    return steppers[-1]


def _cell(part: Code | Task | Question, heading: str, homework: set[str]) -> list[Idea]:
    if isinstance(part, Code):
        body = [_listing(part.source, part.language), *map(_output, part.outputs)]
        return [Idea("code", heading, body, anchor=part.anchor)]
    if isinstance(part, Task):
        starter = _listing(part.exercise.cell(part.exercise.starter), part.language)
        kind = "homework" if part.exercise.id in homework else "exercise"
        return [Idea(kind, heading, [starter, *map(_output, part.outputs)], anchor=part.anchor)]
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
        f'<span data-line="{number}">{line}\n</span>' if line else '<span class="blank">\n</span>'
        for number, line in enumerate(html.rstrip("\n").split("\n"), 1)
    )
    # Longer lines than these wrap, and so do not set the size of the type.
    columns = max([1, *(len(line) for line in text.split("\n") if len(line) <= 104)])
    return f'<pre class="{classes}" style="--columns:{columns}">{lines}</pre>'


def _fill(template: str, **values: str) -> str:
    return Template(_read(template)).substitute(values)


def _read(template: str) -> str:
    return (_TEMPLATES / template).read_text("utf-8")
