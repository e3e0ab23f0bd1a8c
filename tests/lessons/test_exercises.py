"""Every exercise and prediction of the book, held to the same rules."""

import ast

import pytest
from known_answers import right_answers, wrong_answers

from torchbook import lessons
from torchbook.practice import checking

LESSONS = lessons.all_lessons()
EXERCISES = [exercise for lesson in LESSONS for exercise in lesson.exercises.values()]
PREDICTIONS = [prediction for lesson in LESSONS for prediction in lesson.predictions.values()]


def each(items):
    return pytest.mark.parametrize(
        "item", items, ids=[f"{item.__class__.__name__}-{item.id}" for item in items]
    )


def answer(exercise, code):
    """What a notebook would hand to the check, after running `code` in a cell."""
    if exercise.language == "cpp":
        return code
    names = {"__name__": "__main__"}
    for statement in ast.parse(f"{exercise.given}\n{code}").body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    return names[exercise.name]


@each(EXERCISES)
def test_the_starter_is_not_tried_and_would_not_pass(item):
    starter = answer(item, item.starter)
    assert checking.check(item, starter).status == "unattempted"
    verdict = checking.judge(item, starter)
    assert verdict.status in ("wrong", "unattempted"), verdict.message


@each(EXERCISES)
def test_the_solution_and_another_right_answer_pass(item):
    assert right_answers(item) and item.solution not in right_answers(item)
    for code in [item.solution, *right_answers(item)]:
        verdict = checking.check(item, answer(item, code))
        assert (verdict.status, verdict.message) == ("passed", item.explanation), code


@each(EXERCISES)
def test_each_known_wrong_answer_gets_its_own_diagnosis(item):
    messages = []
    for phrase, code in wrong_answers(item):
        verdict = checking.check(item, answer(item, code))
        assert verdict.status == "wrong", (code, verdict.message)
        assert phrase and phrase in verdict.message, code
        messages.append(verdict.message)
    assert len(set(messages)) == len(messages) >= 2


@pytest.mark.parametrize("result", [None, 3, "text", [], object()], ids=lambda r: type(r).__name__)
def test_no_nonsense_passes_or_breaks_a_check(result):
    for exercise in EXERCISES:
        if exercise.language == "py":
            verdict = checking.check(exercise, lambda *arguments, **named: result)
            assert verdict.status in ("wrong", "unattempted"), exercise.id
            assert "Traceback" not in verdict.message and "exercises.py" not in verdict.message


@each(EXERCISES)
def test_help_comes_in_steps(item):
    assert len(item.hints) >= 2 and all(item.hints)
    assert item.explanation


@each(PREDICTIONS)
def test_running_a_prediction_gives_one_of_its_explained_options(item):
    assert len(item.options) >= 2 and all(item.options.values())
    assert item.outcome() in item.options


def test_ids_are_unique_across_the_book():
    for items in (EXERCISES, PREDICTIONS):
        assert len({item.id for item in items}) == len(items)
