"""`torchbook check --html`: a class's marks on one page. All that learners wrote stays text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template

from ...lab import course
from ...lab.display.picture import Picture, folded, inline, listing, table
from ...lab.practice import progress
from ...support.wording import counted
from .. import outcomes
from .marksheet import Mark, best_marks, printable, score

_SIGNS = {"passed": "✓", "wrong": "✗", "error": "!", "unattempted": "·", "unmarked": "?"}
_FAILED = ("wrong", "error")
Learners = dict[str, dict[str, Mark]]
Groups = dict[str, list[str]]  # the ids of the exercises, under a lesson or an assignment


def page(marks: Sequence[Mark], assignment: str | None = None) -> str:
    learners = best_marks(marks)
    judged = [mark for own in learners.values() for mark in own.values() if not mark.is_unread]
    marked, begun = {m.exercise for m in marks}, {m.exercise for m in judged if _is_tried(m)}
    lessons = {
        lesson.notebook: ids
        for lesson in course.all_lessons()
        if (ids := [id for id in lesson.exercises if id in marked])
        and (assignment or begun & set(ids))
    }
    shown = [id for ids in lessons.values() for id in ids]
    failures = defaultdict(list)
    for mark in (mark for mark in judged if mark.status in _FAILED):
        failures[mark.exercise].append(mark)
    worst = sorted(failures, key=lambda id: -len(failures[id]))
    html = Template(Path(__file__).with_suffix(".html").read_text("utf-8")).substitute(
        title=escape(": ".join(filter(None, [course.current().title, assignment]))),
        size=counted(len(learners), "learner"),
        grid=_grid(learners, lessons, set(failures)),
        stuck=_stuck(learners, {assignment: shown} if assignment else lessons, marks),
        mistakes="".join(_mistakes(id, failures[id]) for id in worst) or "<p>None.</p>",
        guesses=_guesses(marks) or "<p>No progress file holds a guess.</p>",
    )
    return html.encode(errors="backslashreplace").decode()


def _is_tried(mark: Mark) -> bool:
    return mark.status != "unattempted" and not mark.is_unread


def _grid(learners: Learners, lessons: Groups, failed: set[str]) -> str:
    ids = [id for some in lessons.values() for id in some]
    firsts = {some[0] for some in lessons.values()}

    def cell(tag: str, id: str, html: str) -> str:
        return f'<{tag} class="{"first" if id in firsts else "next"}">{html}</{tag}>'

    def sign(mark: Mark | None) -> str:
        if mark is None:
            return ""
        words = escape(f"{mark.exercise}, {mark.status}. {mark.message}")
        return f'<b class="{mark.status}" title="{words}">{_SIGNS[mark.status]}</b>'

    def row(name: str, total: str, cells: list[str]) -> str:
        opening = f'<tr><td class="name">{escape(printable(name))}</td><td>{total}</td>'
        return opening + "".join(map(cell, ["td"] * len(ids), ids, cells)) + "</tr>"

    rows = [
        row(name, score([own[id] for id in ids if id in own]), [sign(own.get(id)) for id in ids])
        for name, own in learners.items()
    ]
    passes = Counter(m.exercise for own in learners.values() for m in own.values() if m.passed)
    rows.append(row("passes", "", [str(passes[id]) for id in ids]))
    groups = "".join(
        f'<th class="lesson" colspan="{len(some)}">{name.replace("_", " ")}</th>'
        for name, some in lessons.items()
    )
    heads = [cell("th", id, f'<a href="#{id}">{id}</a>' if id in failed else id) for id in ids]
    corner = '<th class="name" rowspan="2">learner</th><th rowspan="2">total</th>'
    head = f"<tr>{corner}{groups}</tr><tr>{''.join(heads)}</tr>"
    return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"


def _stuck(learners: Learners, groups: Groups, marks: Sequence[Mark]) -> str:
    def tried(own: dict[str, Mark], ids: list[str]) -> list[Mark]:
        return [own[id] for id in ids if id in own and _is_tried(own[id])]

    begun = {g: sum(bool(tried(own, groups[g])) for own in learners.values()) for g in groups}
    unread = defaultdict[str, dict[str, str]](dict)
    for mark in (mark for mark in marks if mark.is_unread):
        unread[mark.learner][mark.notebook] = mark.message

    def reasons(name: str, own: dict[str, Mark]) -> Iterator[str]:
        yield from (f"`{printable(Path(file).name)}`: {why}" for file, why in unread[name].items())
        if not any(map(_is_tried, own.values())):
            yield from [] if unread[name] else ["Has tried nothing."]
            return
        for group, ids in groups.items():
            some = [mark for mark in tried(own, ids) if mark.status != "unmarked"]
            failed = [mark for mark in some if mark.status in _FAILED]
            is_absent = all(own[id].status == "unattempted" for id in ids if id in own)
            if failed and 2 * len(failed) >= len(some):
                first = f"The first is `{failed[0].exercise}`: {_diagnosis(failed[0])}"
                yield f"`{group}`: fails {len(failed)} of the {len(some)} tried. {first}"
            elif is_absent and own.keys() & ids and 2 * begun[group] > len(learners):
                yield f"`{group}`: has not begun, and most of the class has."

    rows = [
        [Picture(escape(printable(name)), name), Picture("<br>".join(map(inline, why)), "")]
        for name, own in learners.items()
        if (why := list(reasons(name, own)))
    ]
    return table(["learner", "why"], rows).html if rows else "<p>Nobody.</p>"


def _mistakes(id: str, failures: list[Mark]) -> str:
    kinds = defaultdict(list)
    for mark in failures:  # one mistake, whatever its line number, its tensor or its values
        kinds[mark.diagnoses or re.sub(r"-?\d[\d.e+-]*", "", _diagnosis(mark))].append(mark)
    html = f'<h3 id="{id}">{inline(f"`{id}`")}: {counted(len(failures), "learner")}</h3>'
    for same in sorted(kinds.values(), key=len, reverse=True):
        answers = [listing(f"{m.notebook}\n\n{m.answer}\n\n{m.message}") for m in same]
        html += folded(f"{len(same)} × {_diagnosis(same[0])}", *answers).html
    return html


def _diagnosis(mark: Mark) -> str:
    first, _, rest = mark.message.partition("\n")
    return " ".join([first, *re.findall(r"^\w+Error\b", rest, re.MULTILINE)[:1]])


def _guesses(marks: Sequence[Mark]) -> str:
    """A progress file counts if only one learner's notebooks lie in or below its folder."""
    owners = defaultdict[Path, set[str]](set)
    for notebook, learner in {(mark.notebook, mark.learner) for mark in marks}:
        for folder in Path(notebook).parents:
            owners[folder].add(learner)
    first: dict[tuple[str, str], str] = {}
    for folder in sorted(owners, reverse=True):  # the nearest first
        files = [folder / progress.FOLDER / "progress.json", folder / "progress.json"]
        with suppress(OSError, StopIteration, ValueError):
            [learner] = owners[folder]
            record = progress.parsed(next(file for file in files if file.is_file()))
            for id, entry in record["predictions"].items() if record else ():
                first.setdefault((learner, id), entry["guess"])
    rows = []
    for id, prediction in course.current().predictions.items():
        if guesses := Counter(sorted(guess for (_, of), guess in first.items() if of == id)):
            right = outcomes.outcome(prediction)
            wrong = [f"{n} × `{printable(g)}`" for g, n in guesses.most_common() if g != right]
            rows.append([f"`{id}`", f"{guesses[right]} of {guesses.total()}", ", ".join(wrong)])
    return table(["prediction", "right", "wrong guesses"], rows).html if rows else ""
