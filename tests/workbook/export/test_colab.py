"""`torchbook export colab`: each notebook works alone, and installing replaces nothing."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import time
import tomllib
import venv
from pathlib import Path
from types import ModuleType

import nbformat
import pytest
from handed_in import COPIES, START, Submission
from nbclient import NotebookClient
from nbformat import v4
from packaging.requirements import Requirement

import torchbook as tb
from torchbook.workbook import book, cli

ROOT = Path(__file__).parents[3]
URL = "https://example.org/torchbook.git"
PYTHON = "mine/lessons/my_lesson/exercises/1_my_exercise.py"


def run(*arguments):
    return cli.main(list(map(str, arguments)))


def first_cell(folder, lesson=START):
    cells = book.read(folder / f"{lesson}.ipynb").cells
    return next(cell.source for cell in cells if cell.cell_type == "code")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    out = tmp_path_factory.mktemp("colab")
    assert run("export", "colab", out, "--from", URL) == 0
    return out


def test_every_requirement_admits_colabs_version():
    lines = (ROOT / ".ci/colab.txt").read_text().splitlines()
    colab = dict(line.split("==") for line in lines if line[:1].isalpha())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    assert {"torch", "ipython", "ipykernel", "ipywidgets", "numpy"} <= colab.keys() & wanted.keys()
    assert [name for name in colab if name in wanted and colab[name] not in wanted[name]] == []
    assert "99.0" in wanted["torch"]


@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_a_notebook_keeps_its_cells_and_links_to_no_file_or_heading(exported, path):
    notebook, original = book.read(exported / path.name), book.read(path)
    nbformat.validate(notebook)
    assert [cell.id for cell in notebook.cells[2:]] == [cell.id for cell in original.cells]
    for cell, was in zip(notebook.cells[2:], original.cells, strict=True):
        assert not cell.get("outputs")
        if cell.cell_type == "markdown":
            assert cell.source == re.sub(r"\[([^\[\]]+)\]\((?!https:)[^)\s]+\)", r"\1", was.source)


def test_progress_has_no_links_on_colab(workbook, monkeypatch):
    assert "<a " in tb.progress().html
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("colab"))
    assert "<a " not in tb.progress().html and "windows (part " in tb.progress().html


@pytest.mark.parametrize(
    ("source", "for_pip"),
    [
        (URL, f"git+{URL}"),
        (f"git+{URL}@v1", f"git+{URL}@v1"),
        ("https://example.org/main.zip", "https://example.org/main.zip"),
        ('/content/it\'s "$(x)" {a}\n/torchbook-1-py3-none-any.whl',) * 2,
    ],
)
def test_the_source_reaches_pip_as_one_argument(tmp_path, monkeypatch, source, for_pip):
    assert run("export", "colab", tmp_path, "--from", source) == 0
    commands = []

    def failing_pip(command, **options):
        commands.append(command)
        return subprocess.CompletedProcess(command, 1, "", "ERROR: not found")

    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    monkeypatch.setattr(subprocess, "run", failing_pip)
    with pytest.raises(RuntimeError, match="(?s)could not be installed.*ERROR: not found"):
        exec(first_cell(tmp_path), {})
    assert commands[0][-2:] == ["--", for_pip]


@pytest.mark.parametrize(
    "arguments",
    [["colab"], ["colab", "--from", "torchbook"], ["colab", "--from="], ["handout", "--from", URL]],
    ids=" ".join,
)
def test_a_missing_or_unusable_source_is_refused(tmp_path, capsys, arguments):
    assert run("export", arguments[0], tmp_path / "out", *arguments[1:]) == 2
    assert "--from" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_first_cell_installs_a_wheel_and_starts_the_cpp_build(tmp_path):
    """In a new environment that has every package of this one but Torchbook."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    assert run("export", "colab", tmp_path / "out", "--from", next(tmp_path.glob("*.whl"))) == 0
    venv.create(tmp_path / "runtime", symlinks=True)
    packages = next(tmp_path.glob("runtime/lib/*/site-packages"))
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "torchbook" not in package.name and package.name != "__pycache__":
            (packages / package.name).symlink_to(package)
    compiler, asked = tmp_path / "compiler", tmp_path / "compiler.asked"
    compiler.write_text('#!/bin/sh\ntouch "$0.asked"\n')
    compiler.chmod(0o755)
    # With no index and no right to look elsewhere, pip can replace none of the linked packages.
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
    script = first_cell(tmp_path / "out") + "\nimport torchbook; print(torchbook.__file__)"
    said = subprocess.check_output(
        [tmp_path / "runtime/bin/python", "-c", script],
        cwd=tmp_path / "out",
        env={**os.environ, **offline, "PYTHONPATH": "", "CXX": str(compiler)},
        text=True,
    )
    assert said == f"{packages / 'torchbook/__init__.py'}\n"
    deadline = time.monotonic() + 300
    while not asked.exists():
        assert time.monotonic() < deadline, "nothing looked for a compiler"
        time.sleep(0.1)


def test_a_teachers_notebook_carries_its_course_without_the_secrets(workbook, tmp_path_factory):
    assert run("new", "mine") == 0
    settings = 'lessons = ["my_lesson"]\n[assignments]\nweek1 = ["my_exercise"]'
    Path("mine/course.toml").write_text(settings)
    with open(PYTHON, "a") as file:
        file.write('\n# %% hidden\ndef check(answer):\n    assert answer, "SECRET"\n')
    assert run("export", "colab", "out", "--from", URL, "--course", "mine") == 0
    notebook, runtime = book.read(Path("out/my_lesson.ipynb")), tmp_path_factory.mktemp("runtime")
    notebook.cells.append(v4.new_code_cell('tb.check("my_exercise", lambda m: m[0] + 0)'))
    ran = json.dumps(NotebookClient(notebook).execute(cwd=runtime))
    assert "Passed: `my_exercise`" in ran
    files = [file.read_bytes() for file in runtime.rglob("*") if file.is_file()]
    for secret in ("SECRET", "matrix[0].clone()"):
        assert secret not in ran and not any(secret.encode() in text for text in files)

    Path(PYTHON).write_text(Path(PYTHON).read_text().replace("[0].clone()", "[1].clone()"))
    assert run("export", "colab", "faulty", "--from", URL, "--course", "mine") == 2
    assert not Path("faulty").exists()


def test_a_notebook_that_comes_back_without_ids_is_marked(exported, workbook, capfd):
    work = Submission(COPIES, exported / f"{COPIES}.ipynb").solve("snapshot")
    cells = [{key: cell[key] for key in cell if key != "id"} for cell in work.cells]
    Path("Copy.ipynb").write_text(
        json.dumps({**work.notebook, "cells": cells, "nbformat_minor": 0})
    )
    run("check", "Copy.ipynb", "--json")
    marks = {row["exercise"]: row["status"] for row in json.loads(capfd.readouterr().out)}
    assert marks.pop("snapshot") == "passed" and set(marks.values()) == {"unattempted"}


def words(cell):
    """What a code cell says, as text, however the kernel divided it into messages."""
    said = [out.get("text") or out.data.get("text/plain", "") for out in cell.outputs]
    return "".join("".join(said).split())


@pytest.mark.versions
@pytest.mark.parametrize("path", book.notebooks(), ids=lambda path: path.stem)
def test_a_notebook_runs_alone_and_says_what_was_recorded(exported, path, tmp_path, warm_cache):
    ran = NotebookClient(book.read(exported / path.name), timeout=900).execute(cwd=tmp_path)
    pairs = zip(ran.cells[2:], book.read(path).cells, strict=True)
    differ = {
        cell.id: (words(cell), words(recorded))
        for cell, recorded in pairs
        if cell.cell_type == "code"
        and "nbval-ignore-output" not in cell.metadata.get("tags", [])
        and words(cell) != words(recorded)
    }
    assert not differ, json.dumps(differ, indent=1)
