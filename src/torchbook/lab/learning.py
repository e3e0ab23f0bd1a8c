"""The five calls that a learner makes."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from . import course, missing
from .cell_text import checked_in
from .display.picture import BLUE, GREEN, Picture, card, folded, link, listing, paragraph, table
from .practice import attempts
from .practice import progress as record
from .practice.checking import Verdict
from .practice.exercise import Exercise

_hints_taken = Counter[str]()
_HOMEWORK = "This exercise is homework, so its solution is not handed out."


def check(id: str, answer: Any) -> Verdict:
    """Try `answer` on varied data, and return a verdict that names the mistake, if there is one.

        tb.check("snapshot", snapshot)

    The verdict has `.status`, `.message` and `.passed`. The answer to a C++ exercise is its source.
    """
    exercise = course.exercise(id)
    return with_help(attempts.submit(exercise, answer))


def with_help(verdict: Verdict) -> Verdict:
    """Add the hints and the solution, or name the set-up cell that has not been run."""
    if verdict.missing and (line := missing.advice(verdict.missing, verdict.exercise)):
        return Verdict(verdict.exercise, "error", line, missing=verdict.missing)
    return replace(verdict, help=_help(course.exercise(verdict.exercise), verdict.passed))


def _help(exercise: Exercise, passed: bool) -> Picture:
    """Folded HTML, so that it opens with no kernel. Each hint holds the next."""
    solution = None if exercise.is_homework else listing(exercise.solution)
    if passed:
        html = folded("The book's solution", solution).html if solution else ""
        return Picture(_rules(exercise).html + html, "")
    html = ""
    for number, text in reversed(list(enumerate(exercise.hints, 1))):
        title = f"Hint {number} of {len(exercise.hints)}"
        html = folded(title, paragraph(text), Picture(html, "")).html
    if solution:
        html += folded("Solution", solution, paragraph(exercise.explanation)).html
    text = f'For a hint, run `tb.hint("{exercise.id}")` in a new cell.' if exercise.hints else ""
    return Picture(html, text)


def _rules(exercise: Exercise) -> Picture:
    """A link for each "lesson 2, part 1" in the explanation, if the course has that lesson."""
    links = [
        link(f"lesson {number}, part {part}", f"{lesson.notebook}.ipynb#cell-id=part-{part}").html
        for number, part in re.findall(r"[Ll]esson (\d+), part (\d+)", exercise.explanation)
        for lesson in course.all_lessons()
        if lesson.notebook.startswith(f"{int(number):02}_")
    ]
    return Picture(f"<p>Read again: {'; '.join(links)}.</p>" if links else "", "")


def hint(id: str) -> Picture:
    """Return the hints for an exercise: one more at each call.

    tb.hint("snapshot")
    """
    exercise = course.exercise(id)
    hints = exercise.hints
    taken = _hints_taken[id] = min(_hints_taken[id] + 1, len(hints))
    steps = [paragraph(f"{number}. {text}") for number, text in enumerate(hints[:taken], 1)]
    after = "Run this again for the next hint."
    if taken == len(hints):
        after = "That was the last hint." if hints else "This exercise has no hints."
        after += "" if exercise.is_homework else f' `tb.solution("{id}")` shows an answer.'
    return card(BLUE, f"Hint {taken} of {len(hints)}: `{id}`", *steps, paragraph(after))


def solution(id: str) -> Picture:
    """Return one right answer to an exercise, and the reason why it is right.

    tb.solution("snapshot")
    """
    exercise = course.exercise(id)
    if exercise.is_homework:
        return card(BLUE, f"No solution: `{id}`", paragraph(_HOMEWORK))
    code = listing(exercise.solution)
    return card(
        GREEN, f"A solution: `{id}`", code, paragraph(exercise.explanation), _rules(exercise)
    )


def predict(id: str, guess: str | None = None) -> Any:
    """Return a widget that asks what some code prints, and runs the code after the guess.

        tb.predict("rebind")

    Where there are no widgets, give the option's letter: `tb.predict("rebind", "b")`.
    """
    from .practice import asking  # ipywidgets is slow to import

    prediction = course.prediction(id)
    if guess is None:
        return asking.Question(prediction)
    return asking.guess_by_letter(prediction, guess)


def progress() -> Picture:
    """Return a table of the passes and guesses in each lesson, and where each exercise is.

    tb.progress()
    """
    saved, rows = record.read(), []
    passed = {id for id, entry in saved["exercises"].items() if entry["status"] == "passed"}
    for lesson in course.all_lessons():
        file = f"{lesson.notebook}.ipynb"
        links = {
            id: link(f"{'✓' * (id in passed)}{id}{place}", f"{file}#cell-id=exercise-{id}")
            for id, place in _places(lesson).items()
        }
        left = [id for id in lesson.exercises if id not in passed]
        guesses = [entry for id, entry in saved["predictions"].items() if id in lesson.predictions]
        made = f"{len(guesses)} of {len(lesson.predictions)}"
        if guesses:
            made += f", {sum(entry['guess'] == entry['answer'] for entry in guesses)} right"
        every = Picture(
            ", ".join(p.html for p in links.values()), ", ".join(map(str, links.values()))
        )
        score = f"{len(links) - len(left)} of {len(links)}"
        following = links[left[0]] if left else "done"
        rows.append([link(lesson.notebook, file), score, made, every, following])
    header = ["lesson", "exercises passed", "predictions made", "exercises", "next exercise"]
    return table(header, rows)


def _places(lesson: course.Lesson) -> dict[str, str]:
    """Each exercise's part, in brackets, since only JupyterLab can follow a link to a cell."""
    places: dict[str, str] = {}
    part = ""
    for cell in json.loads(lesson.path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            places |= dict.fromkeys(checked_in(source), part)
        elif numbers := re.findall(r"^## Part (\d+)", source, re.MULTILINE):
            part = f" (part {numbers[-1]})"
    return {id: places.get(id, "") for id in lesson.exercises}
