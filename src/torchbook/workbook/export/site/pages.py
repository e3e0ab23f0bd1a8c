"""A lesson as a page of MyST Markdown, with its recorded outputs, and its answers folded."""

import re
from html import escape

from ....lab.display.picture import inline
from ... import book
from ..chapters import Chapter, Code, Output, Part, Prose, Question, Task, linked


def lesson(chapter: Chapter) -> str:
    return "\n\n".join(map(_part, chapter.parts)) + "\n"


def raw(html: str) -> str:
    return _fenced("{raw} html", html)


def _part(part: Part) -> str:
    if isinstance(part, Prose):
        return part.markdown
    if isinstance(part, Code):
        kind, pieces = "code", [_fenced(part.language, part.source), *map(_output, part.outputs)]
    elif isinstance(part, Task):
        kind, pieces = "exercise", _exercise(part)
    else:
        kind, pieces = "prediction", _prediction(part)
    link = f'<a class="here" href="#{escape(part.anchor)}" aria-label="Link to this cell">#</a>'
    opening = f'<div class="cell {kind}" id="{escape(part.anchor)}">{link}'
    return "\n\n".join([raw(opening), *pieces, raw("</div>")])


def _output(output: Output) -> str:
    if output.html is None:
        return raw(f'<pre class="output">\n{escape(output.text)}</pre>')
    return raw(f'<div class="output">{linked(output.html, book.notebooks())}</div>')


def _exercise(task: Task) -> list[str]:
    exercise = task.exercise
    pieces = [_fenced(task.language, exercise.starter), *map(_output, task.outputs)]
    for number, hint in enumerate(exercise.hints, 1):
        pieces += _folded(f"Hint {number}", raw(f"<p>{inline(hint)}</p>"))
    if exercise.is_homework:
        return pieces
    solution = _fenced(task.language, exercise.solution)
    return pieces + _folded("Solution", solution, raw(f"<p>{inline(exercise.explanation)}</p>"))


def _prediction(question: Question) -> list[str]:
    label = "Predict (C++)" if question.language == "cpp" else "Predict"
    return [
        raw(f"<b>{label}</b>{question.question_html()}"),
        _fenced(question.language, question.prediction.code),
        raw(question.options_html()),
        *_folded("Answer", raw(question.answer_html())),
    ]


def _folded(summary: str, *pieces: str) -> list[str]:
    return [raw(f"<details><summary>{summary}</summary>"), *pieces, raw("</details>")]


def _fenced(opening: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{opening}\n{text}\n{fence}"
