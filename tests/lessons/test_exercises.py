"""Every exercise and prediction of the book, held to the same rules."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from known_answers import right_answers, wrong_answers

from torchbook.lab import course
from torchbook.lab.practice import checking
from torchbook.workbook import outcomes, proving, verify

JUDGE = checking.judge
LESSONS = course.all_lessons()
EXERCISES = [exercise for lesson in LESSONS for exercise in lesson.exercises.values()]
PREDICTIONS = [prediction for lesson in LESSONS for prediction in lesson.predictions.values()]


def each(items):
    return pytest.mark.parametrize(
        "item", items, ids=[f"{item.__class__.__name__}-{item.id}" for item in items]
    )


def judge_in_one_program(exercise, codes):
    """A judge for these C++ answers, which share one build, as nearly all of a build's time goes
    on torch's templates. Each has a namespace, a copy of the check, and a run of its own."""
    source = "".join(
        f"namespace answer{at} {{\n{code}\nvoid run_check() {{\n{exercise.check}\n}}\n}}\n"
        for at, code in enumerate(codes)
    )
    pick = 'int at = -1; std::ifstream("../choice") >> at;\n'  # no path, so the build is cached
    pick += "".join(f"if (at == {at}) answer{at}::run_check();\n" for at in range(len(codes)))

    def judge(code):
        Path(tempfile.gettempdir(), "choice").write_text(str(codes.index(code)))
        return JUDGE(replace(exercise, check=pick), source)

    return judge


@each(EXERCISES)
def test_it_is_proved_as_any_course_is_and_each_mistake_is_shown_with_its_case(
    item, monkeypatch, tmp_path
):
    known, verdicts = proving.known_answers(item), []
    shared = [item.starter, *(answer.code for answer in known)] if item.language == "cpp" else []
    together = judge_in_one_program(item, shared)

    def judge(exercise, answer, **named):  # the solution is built alone, as a learner's answer is
        verdicts.append(together(answer) if answer in shared else JUDGE(exercise, answer, **named))
        return verdicts[-1]

    monkeypatch.setattr(checking, "judge", judge)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # a check runs in a folder in it
    assert list(proving.faults(item)) == []
    assert wrong_answers(item) and all(name for name, _ in wrong_answers(item))
    assert right_answers(item) and item.solution not in right_answers(item)
    for answer, verdict in zip(known, verdicts[2:], strict=True):
        if verdict:
            continue
        assert answer.phrase in verdict.diagnoses, verdict.message  # a name, and not a phrase
        first, first_step, *rest = verdict.message.split("\n")
        assert not re.search(r"(?<![\w\]])\[[a-z-]{4,}\] ", first), "a name starts its sentence"
        assert rest and not first_step.startswith("expected"), verdict.message
        if values := re.findall(r"^(?:expected|got) +(.*)", verdict.message, re.MULTILINE):
            assert len(set(values)) == 2, verdict.message
        assert verdict.memory or "memory in common" not in verdict.message


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.notebook)
def test_the_notebook_has_a_place_for_each_exercise_and_what_it_is_given(lesson):
    assert verify.misplaced(lesson) == []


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
    assert outcomes.recorded(item) in item.options, "run `make record`"
    assert item.outcome() == outcomes.recorded(item)
