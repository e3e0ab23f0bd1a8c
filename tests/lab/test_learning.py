import json
import re

import pytest
import torch

import torchbook as tb
from torchbook.lab import course
from torchbook.lab.practice import progress
from torchbook.workbook import proving

pytestmark = pytest.mark.usefixtures("workbook")
HUNTS = {lesson.notebook: lesson for lesson in course.all_lessons()}[
    "09_find_it_yourself"
].exercises


def test_not_tried_wrong_and_passed_differ_and_a_pass_is_kept():
    def stub(weights):
        raise NotImplementedError

    assert {tb.check("halved", a).status for a in (stub, ..., None)} == {"unattempted"}
    assert progress.read()["exercises"] == {}
    assert tb.check("halved", lambda w: w / 3).status == "wrong"
    assert tb.check("halved", lambda w: w * 0.5).passed
    assert not tb.check("halved", lambda w: w / 3)
    assert "00_start_here 1 of 1" in " ".join(tb.progress().text.split())


def test_an_exception_shows_the_learners_line_and_no_traceback():
    def halved(weights):
        return weights.halve()

    message = tb.check("halved", halved).message
    assert "AttributeError" in message and "return weights.halve()" in message
    assert "Traceback" not in message and ".py" not in message
    assert "needs `halved` itself" in tb.check("halved", torch.ones(2)).message
    assert "could not use" in tb.check("halved", lambda: 0).message


def test_a_learners_text_stays_text():
    def halved(weights):
        raise ValueError("<script>")

    assert "<script>" not in tb.check("halved", halved)._repr_html_()


def test_a_check_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    tb.check("shuffled", lambda data: data[torch.randperm(len(data))])
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("torch::Tensor to_tensor(std::vector<float>&) { exit(0); }", "ended the program"),
        ("torch::Tensor renamed(std::vector<float>&) { return {}; }", "cannot call your code"),
        ("torch::Tensor to_tensor(std::vector<float>&) { abort(); }", "crashed"),
        ("torch::Tensor to_tensor(std::vector<float>&) {", "never closed"),
        ("int main() {}", "Leave out `main`"),
    ],
)
def test_cpp_that_dodges_its_check_does_not_pass(source, message):
    verdict = tb.check("to_tensor", source)
    assert not verdict.passed and message in verdict.message


def test_hints_come_one_at_a_time_and_the_solution_on_request():
    exercise = course.exercise("windows")
    shown = [tb.hint("windows").text for _ in range(4)]
    assert [sum(hint in text for hint in exercise.hints) for text in shown] == [1, 2, 3, 3]
    assert exercise.solution in tb.solution("windows").text
    with pytest.raises(ValueError, match="Did you mean 'windows'"):
        tb.hint("window")


def test_a_prediction_reveals_nothing_before_the_guess_and_remembers_it():
    options = course.prediction("backup").options
    live = tb.predict("backup")
    _, buttons, result = live.widget.children
    assert result.value == "" and not any(why in live.still.text for why in options.values())
    buttons.children[0].click()
    assert "No. It prints" in result.value and "never makes one" in result.value
    assert "No. It prints" in live.still.text and tb.predict("backup").still == live.still
    assert tb.predict("backup", "b").text.startswith("Right.")
    assert progress.read()["predictions"]["backup"]["guess"] == "[1.0, 2.0]"


def test_an_expected_failure_must_happen_and_be_the_expected_one(capsys):
    with tb.fails(ValueError, "bad", lines=1):
        raise ValueError("bad value\nand more")
    assert capsys.readouterr().out == "ValueError: bad value\n"
    with pytest.raises(AssertionError, match="succeeded"), tb.fails(ValueError):
        pass
    with pytest.raises(ValueError, match="other"), tb.fails(ValueError, "bad"):
        raise ValueError("other")


def test_a_cpp_verdict_draws_shared_memory_and_prints_only_what_the_answer_prints(capsys):
    answer = 'at::Tensor with_row(at::Tensor m, int, at::Tensor) { std::cout << "hi"; return m; }'
    verdict = tb.check("with_row", answer)
    assert "<svg" in verdict._repr_html_() and "`matrix` and `result`" in repr(verdict)
    assert capsys.readouterr().out == "hi"


def test_a_right_answer_is_not_blamed_for_a_name_that_the_lesson_provides():
    exec(course.exercise("read_one").solution, names := {"json": json, "torch": torch})
    verdict = tb.check("read_one", names["read_one"])
    assert verdict.status == "error" and verdict.message.startswith("`DTYPES` is not there yet")
    assert tb.check("read_one", lambda file, name: mistyped).status == "wrong"  # noqa: F821


@pytest.mark.parametrize("id", HUNTS)
def test_a_hunts_explanation_links_to_the_part_that_it_names(id):
    pattern = r'href="(\w+\.ipynb)#cell-id=([\w-]+)">lesson (\d), part (\d)<'
    links = re.findall(pattern, tb.solution(id).html)
    assert len(links) == course.exercise(id).explanation.lower().count("lesson ") > 0
    for name, cell_id, lesson, part in links:
        cells = {c["id"]: c for c in json.loads((course.BOOK / name).read_bytes())["cells"]}
        assert int(name[:2]) == int(lesson)
        assert f"## Part {part}:" in "".join(cells[cell_id]["source"])


def test_a_change_to_a_helper_of_the_answer_is_an_attempt():
    corridor = course.exercise("corridor")
    changed = corridor.starter.replace("return self.sensors", "return self.sensors[:]")
    mended = corridor.starter.replace("return self.sensors", "return self.sensors.copy()")
    verdicts = [
        tb.check("corridor", proving.as_submitted(corridor, code))
        for code in (corridor.starter, changed, mended)
    ]
    assert [verdict.status for verdict in verdicts] == ["unattempted", "wrong", "passed"]
    assert "01_copies_and_references.ipynb#cell-id=part-4" in verdicts[2]._repr_html_()
