"""`torchbook check --html`: a class's marks on one page. All that learners wrote stays text."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template

from ...lab import course
from ...lab.display.picture import Picture, folded, inline, link, listing, table
from ...lab.practice import progress
from ...support.wording import counted
from .. import outcomes
from .marksheet import Mark, best_marks, printable, score

_SIGNS = {"passed": "✓", "wrong": "✗", "error": "!", "unattempted": "·", "unmarked": "?"}
_FAILED = ("wrong", "error")


def page(marks: Sequence[Mark]) -> str:
    learners = best_marks(marks)
    failures = defaultdict(list)
    for mark in (mark for own in learners.values() for mark in own.values()):
        if mark.status in _FAILED:
            failures[mark.exercise].append(mark)
    worst = sorted(failures, key=lambda id: -len(failures[id]))
    html = Template(Path(__file__).with_suffix(".html").read_text("utf-8")).substitute(
        size=counted(len(learners), "learner"),
        grid=_grid(learners, set(failures)),
        stuck=_stuck(learners) or "<p>Nobody.</p>",
        mistakes="".join(_mistakes(id, failures[id]) for id in worst if id) or "<p>None.</p>",
        guesses=_guesses(list(learners)) or "<p>No progress file holds a guess.</p>",
    )
    return html.encode(errors="backslashreplace").decode()


def _grid(learners: dict[str, dict[str, Mark]], failed: set[str]) -> str:
    marked = {id for own in learners.values() for id in own}
    ids = [id for lesson in course.all_lessons() for id in lesson.exercises if id in marked]

    def cell(mark: Mark | None) -> Picture:
        if mark is None:
            return Picture("", "")
        words = escape(f"{mark.exercise}, {mark.status}. {mark.message}")
        return Picture(f'<b class="{mark.status}" title="{words}">{_SIGNS[mark.status]}</b>', "")

    rows = [
        [_name(name), score(list(own.values())), *(cell(own.get(id)) for id in ids)]
        for name, own in learners.items()
    ]
    passes = Counter(m.exercise for own in learners.values() for m in own.values() if m.passed)
    header = ["learner", "total", *(link(id, f"#{id}") if id in failed else id for id in ids)]
    return table(header, [*rows, ["passes", "", *(passes[id] for id in ids)]]).html


def _stuck(learners: dict[str, dict[str, Mark]]) -> str:
    rows = []
    for name, own in learners.items():
        failed = [mark for mark in own.values() if mark.status in _FAILED]
        tried = len(failed) + sum(mark.passed for mark in own.values())
        if "" in own:
            rows.append([_name(name), own[""].message])
        elif failed and 2 * len(failed) >= tried:
            first = f"The first is `{failed[0].exercise}`: {_diagnosis(failed[0])}"
            rows.append([_name(name), f"Fails {len(failed)} of the {tried} tried. {first}"])
        elif all(mark.status == "unattempted" for mark in own.values()):
            rows.append([_name(name), "Has tried nothing."])
    return table(["learner", "why"], rows).html if rows else ""


def _mistakes(id: str, failures: list[Mark]) -> str:
    kinds = defaultdict(list)
    for mark in failures:  # one mistake, whatever its line number or its values
        kinds[re.sub(r"-?\d[\d.e+-]*", "", _diagnosis(mark))].append(mark)
    html = f'<h3 id="{id}">{inline(f"`{id}`")}: {counted(len(failures), "learner")}</h3>'
    for same in sorted(kinds.values(), key=len, reverse=True):
        answers = [listing(f"{m.notebook}\n\n{m.answer}\n\n{m.message}") for m in same]
        html += folded(f"{len(same)} × {_diagnosis(same[0])}", *answers).html
    return html


def _diagnosis(mark: Mark) -> str:
    first, _, rest = mark.message.partition("\n")
    return " ".join([first, *re.findall(r"^\w+Error\b", rest, re.MULTILINE)[:1]])


def _guesses(learners: list[str]) -> str:
    guesses = defaultdict[str, Counter[str]](Counter)
    for learner in map(Path, learners):
        files = [learner / progress.FOLDER / "progress.json", learner / "progress.json"]
        with suppress(OSError, StopIteration):
            record = progress.parsed(next(file for file in files if file.is_file()))
            for id, entry in record["predictions"].items() if record else ():
                guesses[id][entry["guess"]] += 1
    rows = []
    for lesson in course.all_lessons():
        for id in filter(guesses.get, lesson.predictions):
            right, total = outcomes.outcome(lesson.predictions[id]), guesses[id].total()
            wrong = [f"{n} × `{printable(g)}`" for g, n in guesses[id].most_common() if g != right]
            rows.append([f"`{id}`", f"{guesses[id][right]} of {total}", ", ".join(wrong)])
    return table(["prediction", "right", "wrong guesses"], rows).html if rows else ""


def _name(learner: str) -> Picture:
    return Picture(escape(printable(learner)), learner)
