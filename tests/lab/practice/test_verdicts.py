"""What a verdict says by itself, whatever the exercise: where two values part, and its names."""

import pytest
import torch

from torchbook.lab import course
from torchbook.lab.kit import Wrong, expect
from torchbook.workbook import proving


def lines_of(got, expected, **more):
    with pytest.raises(Wrong) as raised:
        expect(got, expected, "It differs.", **more)
    return {line[:10].strip(): line[10:] for line in raised.value.outcome}


@pytest.mark.parametrize("kind", [torch.tensor, list, bytes, str])
def test_long_values_are_shown_where_they_differ(kind):
    lines = lines_of(kind([1] * 900 + [99] + [1] * 900), kind([1] * 900 + [88] + [1] * 900))
    ours, theirs = ("58", "63") if kind is bytes else ("88", "99")
    assert ours in lines["expected"] and theirs in lines["got"]
    assert max(map(len, lines.values())) < 320


def test_the_first_difference_has_the_digits_that_show_it():
    wrong = Wrong("", [4 / 3, 1.0], [1.3333334, 2.0])
    assert wrong.outcome[-1].startswith("first     [0] is 1.3333334, not 1.33333333;")


def test_rows_within_the_tolerance_count_as_right():
    expected = torch.arange(6.0).view(3, 2)
    got = expected + torch.tensor([[1e-4, 0], [0, 2], [torch.nan, 0]])
    lines = lines_of(got, expected, within=1e-3)
    assert (lines["right"], lines["wrong"]) == ("[0]", "[1], [2]")
    assert lines["first"] == "[1][1] is 5.0, not 3.0; 2 of 6 differ"


def test_keys_are_sorted_into_right_wrong_missing_and_extra():
    lines = lines_of({"a": [1], "b": [2, 0], "d": 4}, {"a": [1], "b": [2, 3], "c": 4})
    found = [lines[group] for group in ("right", "wrong", "missing", "extra")]
    assert found == ["['a']", "['b']", "['c']", "['d']"]
    assert "wrong" not in lines_of(["bias"], ["gain", "bias"])


def exercise_with(tmp_path, suffix, starter, check):
    mark = "#" if suffix == "py" else "//"
    parts = {"starter": starter, "solution": starter, "check": check}
    (folder := tmp_path / "lessons/one/exercises").mkdir(parents=True)
    text = "".join(f"{mark} %% {name}\n{code}\n" for name, code in parts.items())
    (folder / f"1_task.{suffix}").write_text(text)
    (tmp_path / "course.toml").write_text('lessons = ["one"]')
    (tmp_path / "one.ipynb").write_text('{"cells": [], "metadata": {}, "nbformat": 4}')
    course.use(tmp_path)
    return course.exercise("task")


@pytest.mark.parametrize(
    "message, shown, names",
    [
        ("[too-low] It is low.", "It is low.", ("too-low",)),
        ("[low] It is low. [odd] It is odd.", "It is low. It is odd.", ("low", "odd")),
        ("It gave [nan] for x[at] here.", "It gave [nan] for x[at] here.", ()),
    ],
)
def test_a_name_is_carried_and_not_shown(tmp_path, message, shown, names):
    check = f"def check(answer):\n    assert answer(), {message!r}"
    exercise = exercise_with(tmp_path, "py", "def task(): return 0", check)
    verdict = proving.verdict_on(exercise, exercise.starter)
    assert (verdict.message, verdict.diagnoses) == (f"{shown}\ntask()", names)
    assert proving.verdict_on(exercise, "def task(): {}[1]").diagnoses == ("KeyError",)


def test_a_cpp_verdict_has_a_name_and_shows_a_difference_far_into_a_tensor(tmp_path):
    starter = "torch::Tensor task() { return torch::ones({2, 200}); }"
    check = "auto x = task(); x[1][150] = -INFINITY; x[1][151] = NAN;\n"
    check += 'check::expect(x, task(), "[late] Row ", 1, " is wrong.");'
    verdict = proving.verdict_on(exercise_with(tmp_path, "cpp", starter, check), starter)
    first, _, got, *parts = verdict.message.split("\n")
    assert (first, verdict.diagnoses) == ("Row 1 is wrong.", ("late",)) and "-inf, nan" in got
    assert parts == [
        "right     [0]",
        "wrong     [1]",
        "first     [1][150] is -inf, not 1; 2 of 400 differ",
    ]
