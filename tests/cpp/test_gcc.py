"""The route of a machine with only g++: a precompiled header, and g++'s wording of errors."""

import re
from pathlib import Path

import pytest
import torch

import torchbook as tb
from torchbook.cpp import toolchain

USES_THE_LIBRARY = """
torch::nn::Linear layer(2, 1);
torchbook::load_state_dict(*layer, torchbook::load_state("layer.pt"));
auto y = layer(x);
"""


def test_gcc_builds_runs_and_points_at_the_cells_own_line(workbook, monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    assert not toolchain.find().is_clang, "g++ is another name for clang here"
    layer, x = torch.nn.Linear(2, 1), torch.randn(3, 2)
    torch.save(layer.state_dict(), "layer.pt")
    result = tb.cpp.run(USES_THE_LIBRARY, {"x": x}, ["y"])
    torch.testing.assert_close(result.tensors["y"], layer(x))

    program = Path(__file__).with_name("whole_program.cpp").read_text()
    assert tb.cpp.run(program).stdout == "2 parameters, é\n"

    with pytest.raises(tb.cpp.CompileError) as caught:
        tb.cpp.run('\nstd::make_shared<torch::nn::LinearImpl>("x");')
    assert re.fullmatch(r"line 2: no matching .*\n +2 \| std::make_shared.*", str(caught.value))
