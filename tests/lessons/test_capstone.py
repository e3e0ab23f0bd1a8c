"""The capstone's own cells, run as a reader would run them, with several mixes of answers."""

import pytest
import torch
from known_answers import right_answers
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import v4

from torchbook.lab import course
from torchbook.lab.practice import progress
from torchbook.lessons.capstone import imitation, pictures
from torchbook.workbook import book

NOTEBOOK = "06_capstone"
EXERCISES = next(x for x in course.all_lessons() if x.notebook == NOTEBOOK).exercises
SOLVED = {id: exercise.solution for id, exercise in EXERCISES.items()}
SITTINGS = {
    "untouched": {id: exercise.starter for id, exercise in EXERCISES.items()},
    "solved": SOLVED,
    **{id: SOLVED | {id: exercise.starter} for id, exercise in EXERCISES.items()},
    "solved otherwise": {id: right_answers(exercise)[0] for id, exercise in EXERCISES.items()},
}
# The epoch and step at which the training loss, and the held-out loss, leave the reference.
SIGNATURES = {
    "save_network": [(3, 0), (3, 0)],
    "restore_networks": [None, (3, 0)],
    "noise_level": [(3, 11), (3, 11)],
    "training_rows": [(4, 0), (4, 0)],
    "take_back": [(6, 0), (6, 0)],
}


def code_cells():
    notebook = book.read(book.shipped("notebooks") / f"{NOTEBOOK}.ipynb")
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run(sources, folder):
    """The text that each cell shows."""
    (folder / progress.FOLDER).mkdir(exist_ok=True)
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute(cwd=folder)
    return [
        "".join(
            out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.outputs
        )
        for cell in notebook.cells
    ]


def answered(id, code):
    """A cell that puts in an answer. Checks have their own tests, and each C++ one is a build."""
    exercise = EXERCISES[id]
    if exercise.language == "py":
        return code
    if code == exercise.starter:  # which is recognized without a build
        return exercise.cell(code)
    return f"from torchbook.lab.cpp.cells import keep; keep({id!r}, {code!r})"


@pytest.fixture(scope="module")
def results(tmp_path_factory, warm_cache):
    """For each sitting: its losses, the reference's, and what the final picture says."""
    cells = [cell.source for cell in code_cells()]
    first = next(i for i, cell in enumerate(cells) if "first = train(" in cell)
    last = next(i for i, cell in enumerate(cells) if "pictures.against(" in cell)
    stages = [cell for cell in cells[first : last + 1] if "--define" not in cell]
    sources, previous, finals = [], SITTINGS["untouched"], {}
    for name, answers in SITTINGS.items():
        sources += [answered(id, code) for id, code in answers.items() if code != previous[id]]
        sources += stages if finals else cells[: last + 1]
        finals[name], previous = len(sources) - 1, answers
        sources.append(f"torch.save((losses, reference), '{name}.pt')")
    folder = tmp_path_factory.mktemp("capstone")
    shown = run(sources, folder)
    return {name: (*torch.load(folder / f"{name}.pt"), shown[i]) for name, i in finals.items()}


@pytest.mark.parametrize("name", ["solved", "solved otherwise"])
def test_with_every_part_repaired_the_curves_lie_on_the_reference(results, name):
    losses, reference, shown = results[name]
    torch.testing.assert_close(losses, reference, rtol=0, atol=pictures.TOLERANCE / 1000)
    assert "The jobs agree" in shown


@pytest.mark.parametrize("id", EXERCISES)
def test_each_fault_alone_moves_a_curve_visibly_and_in_its_own_way(results, id):
    losses, reference, shown = results[id]
    height = reference.amax((0, 1)) - reference.amin((0, 1))
    visibly_apart = ((losses - reference).abs() > 0.05 * height).any(-1)
    assert visibly_apart.sum() >= 16, "an epoch's worth of steps, by a twentieth of the plot"
    assert [pictures.departure(losses[..., i], reference[..., i]) for i in (0, 1)] == SIGNATURES[id]
    epoch, step = SIGNATURES[id][1]
    assert f"held-out loss leaves the reference at epoch {epoch}, step {step}," in shown


def test_the_widget_shows_the_real_curves(results):
    for name, answers in SITTINGS.items():
        faulty = frozenset(id for id in answers if answers[id] == EXERCISES[id].starter)
        torch.testing.assert_close(imitation.curves(faulty), results[name][0], rtol=0, atol=1e-6)


def test_what_the_notebook_says_of_the_widget(results):
    gaps = {id: (results[id][0] - results[id][1])[..., 1] for id in EXERCISES}
    assert [id for id, gap in gaps.items() if gap[3:6].max() < -1e-3] == ["restore_networks"]
    unseen = {id for id, gap in gaps.items() if gap[-1, -1].abs() < 0.01}
    assert unseen == {"restore_networks", "training_rows"}


def test_a_cpp_stage_that_no_longer_compiles_gives_no_verdict(tmp_path, warm_cache):
    cells = [cell.source for cell in code_cells()]
    last = next(i for i, cell in enumerate(cells) if "pictures.against(" in cell)
    with pytest.raises(CellExecutionError, match="CompileError"):
        run([*cells[: last + 1], answered("training_rows", "struct Rows;"), cells[last]], tmp_path)


def test_with_no_compiler_the_python_parts_still_run(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    cells = {cell.id: cell.source for cell in code_cells()}
    cells |= {f"exercise-{id}": EXERCISES[id].cell(code) for id, code in SOLVED.items()}
    shown = dict(zip(cells, run(cells.values(), tmp_path), strict=True))
    for id, exercise in EXERCISES.items():
        assert shown[f"exercise-{id}"].startswith("Passed") == (exercise.language == "py")
    assert "A still of a widget" in list(shown.values())[-1]


def test_the_picture_refuses_another_length_and_counts_nan_as_a_difference():
    reference = torch.zeros(2, 4, 2)
    with pytest.raises(ValueError, match="same epochs"):
        pictures.against(reference[:1], reference, range(1, 2))
    diverged = reference.clone()
    diverged[1, 2:, 0] = torch.nan
    shown = pictures.against(diverged, reference, range(1, 2)).text
    assert "training loss leaves the reference at epoch 1, step 2, in C++" in shown
    assert "held-out loss is within" in shown
