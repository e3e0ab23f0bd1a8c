"""Every exercise and prediction of the book, held to the same rules."""

import ast
import re

import pytest
import torch
from known_answers import right_answers, wrong_answers

from torchbook.lab import course
from torchbook.lab.practice import checking

LESSONS = course.all_lessons()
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
    names = {"__name__": "__main__", "torch": torch}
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
def test_each_known_wrong_answer_gets_its_diagnosis_and_its_case(item):
    assert wrong_answers(item)
    for phrase, code in wrong_answers(item):
        verdict = checking.check(item, answer(item, code))
        assert verdict.status == "wrong" and phrase in verdict.message, (code, verdict.message)
        _, first_step, *rest = verdict.message.split("\n")
        assert rest and not first_step.startswith("expected"), verdict.message
        if values := re.findall(r"^(?:expected|got) +(.*)", verdict.message, re.MULTILINE):
            assert len(set(values)) == 2, verdict.message
        assert verdict.memory or "memory in common" not in verdict.message


@pytest.mark.parametrize("result", [None, 3, "text", [], object()], ids=lambda r: type(r).__name__)
def test_no_nonsense_passes_or_breaks_a_check(result):
    for exercise in EXERCISES:
        if exercise.language == "py":
            verdict = checking.check(exercise, lambda *arguments, **named: result)
            assert verdict.status in ("wrong", "unattempted"), exercise.id
            assert "Traceback" not in verdict.message and ".py" not in verdict.message


@each(EXERCISES)
def test_no_hint_or_explanation_is_empty(item):
    assert item.hints and all(item.hints)
    assert item.explanation


@each(PREDICTIONS)
def test_running_a_prediction_gives_one_of_its_explained_options(item):
    assert len(item.options) >= 2 and all(item.options.values())
    assert item.outcome() in item.options


def test_ids_are_unique_across_the_book():
    for items in (EXERCISES, PREDICTIONS):
        assert len({item.id for item in items}) == len(items)
