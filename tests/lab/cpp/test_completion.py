"""Tab and Shift-Tab. A `|` in a cell is the cursor."""

import re

import pytest
import torch

from torchbook.lab.cpp import cells
from torchbook.lab.cpp.completion import Cursor

pytestmark = pytest.mark.usefixtures("warm_cache")
VARIABLES = {"batch": torch.ones(1), "weights": {}, "label": "a"}


def cursor(cell, options=""):
    line = f"%%cpp {options}\n"
    code = line + cell
    return Cursor(code.replace("|", ""), code.index("|"), len(line), f" {options}", VARIABLES)


@pytest.mark.parametrize(
    ("cell", "offered"),
    [
        ("torchbook::lo|", "load_state"),
        ("torch::nn::LinearOptions(1, 2).b|", "bias"),
        ("auto é = torch::ones(2);\nauto y = é.|\nstd::cout << y;", "detach"),
        ("auto running_total = 1;\nfor (;;) { if (1) std::cout << std::abs(runn|", "running_total"),
        ("struct Net : torch::nn::Module {\n  Net() { register_p|", "register_parameter"),
        ("struct Net {\n  void f() { head->we| }\n  torch::nn::Linear head{1, 1};\n};", "weight"),
        ("int twice(int k) { return 2 * k; }\noops;\ntwi|", "twice"),
        ("#include <torch/torch.h>\nint main() {\n  torch::optim::Ada|\n}", "AdamW"),
    ],
)
def test_a_name_is_offered_in_an_unfinished_cell(cell, offered):
    place = cursor(cell)
    reply = place.complete()
    typed = place.code[reply["cursor_start"] : reply["cursor_end"]]
    assert offered in reply["matches"] and all(m.startswith(typed) for m in reply["matches"])


def test_inputs_have_their_types_and_definitions_their_members():
    cells.keep("pair", "class Pair { int secret; public: int first, _own; };")
    options = "-i batch --input weights -i label --use pair"
    assert cursor("batch.numel|", options).complete()["matches"] == ["numel"]
    assert "keys" in cursor("weights.k|", options).complete()["matches"]
    assert cursor("label.subs|", options).complete()["matches"] == ["substr"]
    assert cursor("Pair().|", options).complete()["matches"] == ["Pair", "first"]


def test_an_opening_bracket_offers_the_overloads_as_comments():
    offers = cursor("torch::randn(|)").complete()["matches"]
    assert len(offers) > 1 and all(re.fullmatch(r"/\* .* randn\(.*\) \*/", o) for o in offers)
    assert any("TensorOptions options = " in offer for offer in offers)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("torch::man|ual_seed(0);", "manual_seed(uint64_t seed)"),
        ("torch::ones(2).narrow(0, |", "narrow(int64_t dim, int64_t start, int64_t length)"),
        ("torch::nn::LinearOptions|(1, 2);", "int64_t in_features"),
        ("auto count = 1.5;\ncount|", "double count"),
    ],
)
def test_shift_tab_shows_the_declarations(cell, shown):
    assert shown in cursor(cell).inspect()["data"]["text/plain"]


@pytest.mark.parametrize("setting", ["CXX=g++", "CXX=absent", "TORCHBOOK_CACHE=empty"])
def test_without_clangs_prelude_nothing_is_offered_and_nothing_is_built(
    setting, workbook, monkeypatch
):
    monkeypatch.setenv(*setting.split("="))
    assert cursor("torch::one|").complete()["matches"] == []
    assert not cursor("torch::ones|").inspect()["found"]
    assert not list(workbook.glob("empty/*"))


@pytest.mark.parametrize("cell", ["// torch::one|", 'puts("one|");'])
def test_nothing_is_offered_outside_code(cell):
    assert cursor(cell).complete()["matches"] == []
