import pickle

import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell

import torchbook as tb


@pytest.fixture
def shown(workbook, capsys):
    """What IPython prints for a cell that fails."""
    shell = InteractiveShell.instance()
    shell.run_cell("import torch, torchbook as tb\n%load_ext torchbook\nx = torch.ones(2)")

    def run(cell):
        capsys.readouterr()
        assert not shell.run_cell(cell).success
        return "".join(capsys.readouterr()).strip()

    return run


@pytest.mark.parametrize(
    ("cell", "kind", "help"),
    [
        ('tb.hint("window")', ValueError, "Did you mean 'windows'?"),
        ("tb.solution(print)", TypeError, "in quotes"),
        ("tb.show(x)", TypeError, "`tb.show(x=x, y=y)`"),
        ("tb.show()", TypeError, "tb.show(x=x)"),
        ('tb.check("halved")', TypeError, "`tb.check(id, answer)`"),
        ('tb.predict("backup", "z")', ValueError, "one of a, b, c"),
        ("tb.relation(x, 3)", TypeError, "int"),
        ('tb.hints("windows")', AttributeError, "Did you mean tb.hint?"),
    ],
)
def test_a_slip_gets_one_line_in_a_notebook_and_its_exception_in_a_program(shown, cell, kind, help):
    [line] = shown(cell).splitlines()
    assert help in line
    with pytest.raises(kind) as raised:
        eval(cell, {"tb": tb, "x": torch.ones(2)})
    assert type(pickle.loads(pickle.dumps(raised.value))) is kind


def test_a_mistyped_id_in_a_cpp_cell_gets_one_line(shown):
    [line] = shown("%%cpp --check withrow\nint x;").splitlines()
    assert "Did you mean 'with_row'?" in line


def test_an_error_in_the_callers_own_code_keeps_its_traceback(shown):
    cell = "class Net(torch.nn.Module):\n    def forward(self, x):\n        return int('a')\n"
    assert "Traceback" in shown(cell + "tb.activations(Net(), x)")


def test_a_public_function_can_still_be_pickled():
    assert pickle.loads(pickle.dumps(tb.relation)) is tb.relation
