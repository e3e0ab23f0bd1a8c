"""`--project`. tests/cmake/test_package.py builds one with CMake."""

from pathlib import Path

import pytest
import torch
from IPython.core.error import UsageError
from lab.cpp.samples import ORDINARY, PRINTS

import torchbook as tb
from torchbook.lab.cpp import project
from torchbook.lab.cpp.program import Piece

pytestmark = pytest.mark.usefixtures("workbook")
APP = Path("app")
NET = Piece("definition net", "struct Net {\n  int width = 2;\n};\n")
CELL = """#include "parts/mine.h"
// Doubles it.
int twice(int k) { return 2 * k; }

Net net;  // the model
std::cout << twice(net.width) << mine << label << state["bias"].size(0) << x.item<int>();
"""
MAIN = """#include "common.h"
#include "definitions/net.h"
#include "parts/mine.h"
// Doubles it.
int twice(int k) { return 2 * k; }

int main() {
  torch::Tensor x = torchbook::Checkpoint(INPUTS).get<torch::Tensor>("x");
  std::string label = torchbook::Checkpoint(INPUTS).get<std::string>("label");
  torchbook::State state = torchbook::load_state(INPUTS, "state");
  Net net;  // the model
  std::cout << twice(net.width) << mine << label << state["bias"].size(0) << x.item<int>();
}
"""


def printed(monkeypatch):
    """What the project's program prints, when the quick compiler builds it."""
    monkeypatch.chdir(APP)
    return tb.cpp.run('#define INPUTS "inputs.pt"\n' + Path("main.cpp").read_text()).stdout


def test_the_sources_read_as_the_cell_did_and_bring_all_that_they_need(monkeypatch):
    Path("parts").mkdir()
    Path("parts/mine.h").write_text('#include "value.h"')
    Path("parts/value.h").write_text("const int mine = 7;")
    inputs = {"x": 5, "label": Path("é"), "state": torch.nn.Linear(1, 3)}
    project.write(APP, Piece("cell", CELL), [NET], inputs)
    assert (APP / "main.cpp").read_text() == MAIN
    assert printed(monkeypatch) == "47é35"


def test_all_that_a_cell_may_hold_prints_the_same(monkeypatch):
    project.write(APP, Piece("cell", ORDINARY), [], {"given": 5})
    assert printed(monkeypatch) == PRINTS


def test_a_whole_program_stays_as_it_is():
    program = "int main() {\n  std::cout << Net().width;\n}\n"
    project.write(APP, Piece("cell", program), [NET], {})
    assert (APP / "main.cpp").read_text().endswith('#include "definitions/net.h"\n\n' + program)


def test_a_cell_can_run_again_but_never_overwrites():
    arguments = APP, Piece("cell", "x + 1"), [NET], {"x": torch.ones(2)}
    project.write(*arguments)
    project.write(*arguments)
    (APP / "main.cpp").write_text("mine")
    (APP / "common.h").unlink()
    with pytest.raises(UsageError, match="would overwrite app/main.cpp"):
        project.write(*arguments)
    assert (APP / "main.cpp").read_text() == "mine" and not (APP / "common.h").exists()


def test_a_header_that_cannot_be_copied_and_a_folder_that_cannot_be_made_are_named():
    Path("common.h").write_text("int mine;")
    with pytest.raises(UsageError, match="cannot copy common.h"):
        project.write(APP, Piece("cell", '#include "common.h"\n'), [], {})
    assert not APP.exists()
    with pytest.raises(UsageError, match="--project common.h: "):
        project.write(Path("common.h"), Piece("cell", ""), [], {})
