import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import torchbook
from torchbook.lab.cpp import project, toolchain
from torchbook.lab.cpp.program import Piece

PROJECT = Path(__file__).parent / "outside"


def cmake(*arguments):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    tools = toolchain.find()  # ziglang's clang serves only cells
    compiler = "g++" if "ziglang" in tools.version else shlex.join(tools.command)
    env = os.environ | {"PATH": path, "CXX": compiler}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(["cmake", *arguments], env=env, timeout=900, **output)


def configure(build, *options, source=PROJECT):
    where = f"-DCMAKE_PREFIX_PATH={torchbook.__path__[0]}"
    return cmake("-S", source, "-B", build, "-G", "Ninja", where, *options)


@pytest.mark.slow
def test_an_outside_project_builds_without_a_warning_and_runs_once_installed(tmp_path):
    """The project that a cell wrote is built in the same go, so that the library is built once."""
    build, source = tmp_path / "a build", tmp_path / "a project"
    cell = Piece("cell", "nlohmann::json(twice(x).item<int>())")
    twice = Piece("definition twice", "auto twice(torch::Tensor x) { return 2 * x; }")
    project.write(source, cell, [twice], {"x": 21})
    with (source / "CMakeLists.txt").open("a") as lists:
        lists.write(f'add_executable(own "{PROJECT}/main.cpp")\ninstall(TARGETS own)\n')
        lists.write("target_link_libraries(own PRIVATE torchbook::torchbook)\n")
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror"
    install = ["--install", build, "--prefix", tmp_path]
    for step in (configure(build, flags, source=source), cmake("--build", build), cmake(*install)):
        assert step.returncode == 0, step.stdout
        assert "warning" not in step.stdout.replace(str(tmp_path), "").lower(), step.stdout
    assert subprocess.check_output([build / "app"], text=True) == "42\n"
    state = torch.nn.Linear(3, 2).state_dict()
    torch.save(state, tmp_path / "online.pt")
    printed = subprocess.check_output([tmp_path / "bin/own"], cwd=tmp_path, text=True)
    assert printed == "5 3\nno_gradient\n"
    expected = {key: value / 4 for key, value in state.items()}
    torch.testing.assert_close(load_file(tmp_path / "target.safetensors"), expected)


def test_a_later_version_is_not_found(tmp_path):
    ours = tomllib.loads((PROJECT.parents[2] / "pyproject.toml").read_text())["project"]
    (tmp_path / "CMakeLists.txt").write_text("project(a NONE)\nfind_package(torchbook 99 REQUIRED)")
    step = cmake("-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={torchbook.__path__[0]}")
    assert step.returncode != 0 and f"version: {ours['version']}" in step.stdout


def test_a_missing_libtorch_is_explained(tmp_path):
    step = configure(tmp_path, f"-DTORCHBOOK_TORCH_ROOT={tmp_path}")
    assert step.returncode != 0
    assert "torchbook needs libtorch" in step.stdout
