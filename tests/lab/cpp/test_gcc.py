"""The route of a machine with only g++: a precompiled header, and g++'s wording of errors."""

import re
from pathlib import Path

import pytest
import torch
from lab.cpp.samples import GLOBALS, MEMBERS, NET, ORDINARY, PRINTS, REFERENCE, places

import torchbook as tb
from torchbook.lab.cpp import toolchain
from torchbook.lab.cpp.program import Piece
from torchbook.lab.cpp.runner import execute

pytestmark = pytest.mark.slow

USES_THE_LIBRARY = """
torch::nn::Linear layer(2, 1);
torchbook::load_state_dict(*layer, torchbook::load_state("layer.pt"));
auto y = layer(x);
"""


@pytest.fixture(autouse=True)
def gcc(workbook, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    assert not toolchain.find().is_clang, "g++ is another name for clang here"


def test_gcc_builds_and_runs_cells_and_programs():
    layer, x = torch.nn.Linear(2, 1), torch.randn(3, 2)
    torch.save(layer.state_dict(), "layer.pt")
    cell = Piece("cell", ORDINARY.replace("auto x =", USES_THE_LIBRARY + "auto z ="))
    result = execute(cell, (), {"x": x, "given": 5}, ["y"], steps=True)
    torch.testing.assert_close(result.tensors["y"], layer(x))
    assert (result.stdout, result.warnings) == (PRINTS, [])

    program = Path(__file__).with_name("whole_program.cpp").read_text()
    assert tb.cpp.run(program).stdout == "2 parameters, é\n"
    assert "net.scale (member)" in tb.cpp.run(MEMBERS).stdout
    assert tb.cpp.run(GLOBALS, timeout=20).stdout == "first thread main last"


def test_gcc_points_at_the_cells_own_line():
    with pytest.raises(tb.cpp.CompileError) as caught:
        tb.cpp.run('\nstd::make_shared<torch::nn::LinearImpl>("x");')
    assert re.fullmatch(r"line 2: no matching .*\n +2 \| std::make_shared.*", str(caught.value))
    with pytest.raises(tb.cpp.CompileError, match=r"\Aline [79]: "):
        tb.cpp.run(REFERENCE)


@pytest.mark.parametrize(("way", "lines"), [(0, ["net 4", "2"]), (1, ["1", "net 9", "net 10"])])
def test_gcc_gives_a_failure_the_same_lines(way, lines):
    cell = "if (way.item<int>()) std::cout << borrowed();\nNet().forward(torch::ones(3));"
    with pytest.raises(tb.cpp.RunError) as caught:
        execute(Piece("cell", cell), [Piece("definition net", NET)], {"way": way})
    assert places(caught.value) == lines
