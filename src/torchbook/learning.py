"""The five calls that a learner makes."""

from collections import Counter
from typing import Any

from . import lessons
from .display.picture import BLUE, GREEN, Picture, card, listing, paragraph, table
from .practice import checking
from .practice import progress as record
from .practice.checking import Verdict

_hints_taken = Counter[str]()


def check(id: str, answer: Any) -> Verdict:
    """Try `answer` on varied data, and name the mistake if there is one.

        tb.check("snapshot", snapshot)

    The result has `.status`, `.message` and `.passed`. The answer to a C++ exercise is its source.
    """
    return report(checking.check(lessons.exercise(id), answer))


def report(verdict: Verdict) -> Verdict:
    if verdict.status != "unattempted":
        record.note_exercise(verdict.exercise, verdict.status)
    return verdict


def hint(id: str) -> Picture:
    """Show one more hint each time it is called."""
    hints = lessons.exercise(id).hints
    taken = _hints_taken[id] = min(_hints_taken[id] + 1, len(hints))
    steps = [paragraph(f"{number}. {text}") for number, text in enumerate(hints[:taken], 1)]
    after = "Run this again for the next hint."
    if taken == len(hints):
        after = f'That was the last hint. `tb.solution("{id}")` shows an answer.'
    return card(BLUE, f"Hint {taken} of {len(hints)}: `{id}`", *steps, paragraph(after))


def solution(id: str) -> Picture:
    """Show one right answer, and why it is right."""
    exercise = lessons.exercise(id)
    code = listing(exercise.solution)
    return card(GREEN, f"A solution: `{id}`", code, paragraph(exercise.explanation))


def predict(id: str, guess: str | None = None) -> Any:
    """Ask what some code prints, and run it once the reader has guessed.

    Where there are no widgets, give the option's letter: `tb.predict("rebind", "b")`.
    """
    from .practice import asking  # ipywidgets is slow to import

    prediction = lessons.prediction(id)
    return asking.ask(prediction) if guess is None else asking.guess_by_letter(prediction, guess)


def progress() -> Picture:
    """Show what has been passed and predicted so far, lesson by lesson."""
    saved, rows = record.read(), []
    passed = {id for id, entry in saved["exercises"].items() if entry["status"] == "passed"}
    for lesson in lessons.all_lessons():
        left = [id for id in lesson.exercises if id not in passed]
        guesses = [
            saved["predictions"][id] for id in lesson.predictions if id in saved["predictions"]
        ]
        right = sum(entry["guess"] == entry["answer"] for entry in guesses)
        rows.append(
            [
                lesson.notebook,
                f"{len(lesson.exercises) - len(left)} of {len(lesson.exercises)}",
                f"{len(guesses)} of {len(lesson.predictions)}" + f", {right} right" * bool(guesses),
                f"`{left[0]}`" if left else "done",
            ]
        )
    return table(["lesson", "exercises passed", "predictions made", "next exercise"], rows)
