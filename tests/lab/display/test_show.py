import copy
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from torch import nn

import torchbook as tb
from torchbook.memory import Region


def drawn_words(picture):
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", picture.html, re.DOTALL)[0])
    return [element.text for element in svg.iter() if element.tag.endswith("text")]


def test_views_say_which_elements_they_cover():
    x = torch.arange(6).view(2, 3)
    picture = tb.show(x=x, alias=x, column=x[:, 1], spare=x.clone())
    assert picture.text.splitlines() == [
        "block 1 (shared): 6 int64 [0, 1, 2, 3, 4, 5]",
        "  x, alias -> Tensor (2, 3); stride (3, 1), offset 0; covers 0-5",
        "  column -> Tensor (2,); stride (3,), offset 1; covers 1, 4",
        "block 2: 6 int64 [0, 1, 2, 3, 4, 5]",
        "  spare -> Tensor (2, 3); stride (3, 1), offset 0; covers 0-5",
        "`x` and `alias` are two names for one object.",
        "`x` and `column` are two objects with memory in common.",
    ]
    assert {"alias", "[1,2]", "[1]", "shared"} <= set(drawn_words(picture))


def test_parts_of_one_block_are_not_called_shared():
    x = torch.arange(6)
    picture = tb.show(even=x[::2], odd=x[1::2])
    assert "no element in common" in picture.text and "shared" not in drawn_words(picture)


def test_the_autograd_link_is_followed():
    w = torch.ones(2, requires_grad=True)
    text = tb.show(w=w, derived=(w * 2).exp(), cut=w.detach().clone()).text
    assert re.findall(r"(\w+) ->.*gradient flows to (\w+)", text) == [("derived", "w")]
    layers = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
    assert re.search("flows to .* and 2 more", tb.show(m=layers, y=layers(torch.ones(2))).text)


def test_modules_state_dicts_and_optimizers():
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(3, 2)).sum().backward()
    optimizer.step()
    text = tb.show(model=model, best=model.state_dict(), target=copy.deepcopy(model)).text
    assert "`best` shares memory with `model` in 7 of its 7 tensors." in text
    assert "`target` shares" not in text
    assert "`adam` holds 4 parameters of `model`." in tb.show(model=model, adam=optimizer).text


def test_ties_inside_a_module():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    model[1].weight = model[0].weight
    assert "Inside `model`, 2 names are tied." in tb.show(model=model).text
    model[1].weight = nn.Parameter(model[0].weight.t())
    assert tb.show(model=model, twin=copy.deepcopy(model)).text.splitlines()[-2:] == [
        "Inside `model`, 2 names are tied.",
        "No memory is shared between them.",
    ]


def test_large_things_are_summarized_and_a_rare_share_is_still_drawn():
    huge = torch.empty(10**9, dtype=torch.uint8)
    assert len(tb.show(huge=huge, sparse=huge[::1000]).html) < 10_000
    one = {f"w{i}": torch.zeros(2) for i in range(3000)}
    other = {**copy.deepcopy(one), "w2999": one["w2999"].detach()}
    picture = tb.show(one=one, other=other)
    assert "in 1 of its 3,000 tensors" in picture.text and "other.w2999" in drawn_words(picture)
    assert len(picture.html) < 40_000


def test_the_columns_of_a_matrix_are_not_tried_pair_by_pair(monkeypatch):
    tried = []
    monkeypatch.setattr(Region, "overlaps", lambda *pair: tried.append(pair))
    assert "and 292 more" in tb.show(columns=list(torch.zeros(300, 300).T)).text
    assert len(tried) < 1000


@pytest.mark.parametrize(
    "thing",
    [
        torch.tensor(1.5),
        torch.empty(0, 3),
        torch.ones(3)[:0],
        torch.tensor([float("nan"), float("inf"), -0.0], dtype=torch.bfloat16),
        torch.tensor([True, False]),
        torch.tensor([1 + 2j, complex("nan")]),
        torch.ones(1).expand(10**6, 10**6),
        torch.empty(3, device="meta"),
        torch.eye(2).to_sparse(),
        np.arange(4)[::-1],
        np.array(["text", None]),
        np.zeros(2, dtype=[("a", "i1"), ("b", "f8")])["b"],
        nn.LazyLinear(2),
        nn.LSTM(2, 2),
        {"epoch": 3, "nested": [{"w": torch.ones(40)}]},
    ],
    ids=lambda thing: type(thing).__name__,
)
def test_unusual_things_are_drawn_without_addresses(thing):
    picture = tb.show(thing=thing)
    assert any(word.startswith("thing") for word in drawn_words(picture))
    assert not re.search(r"0x|\d{10}", picture.text)


def test_names_stay_text():
    name = '<b x="1">&'
    picture = tb.show(**{name: {name: torch.ones(1)}, "other": torch.ones(1)})
    assert f"{name}.{name}" in drawn_words(picture) and "<b x" not in picture._repr_html_()


def test_a_claim_names_what_was_not_looked_into():
    x = torch.ones(1)
    assert tb.show(rate=0.1, relu=nn.ReLU()).text == "There are no tensors in `rate` and `relu`."
    text = tb.show(x=x, y=x + 1, run=SimpleNamespace(batches=iter([x]))).text
    assert text.endswith("No memory is shared. Not looked into: `run.batches`.")


def test_a_module_beside_a_tensor_takes_no_detail_away():
    net = nn.Linear(3, 2)
    alone = tb.show(weight=net.weight, kept=net.weight.clone()).text.splitlines()[:4]
    beside = tb.show(net=net, kept=net.weight.clone()).text.replace("net.", "")
    assert "gradient flows to weight" in alone[3]
    assert all(line.partition(":")[2] + line.partition("->")[2] in beside for line in alone)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1000.5, 1001.5], "1000.5, 1001.5"),
        ([1 / 3, 0.12341, 0.12342, 0.12342], "0.333, 0.12341, 0.12342, 0.12342"),
        ([1 + 2**-20], "1.000001"),
        ([1700000001.0, 1e30, 1.0001e30], "1700000001, 1e+30, 1.0001e+30"),
    ],
)
def test_different_values_look_different(values, texts):
    assert f"[{texts}]" in tb.show(x=np.array(values)).text


def test_a_large_program_leads_with_the_sharing_that_nobody_expects():
    class Agent:
        def __call__(self):
            pass

    agent = Agent()
    agent.online = nn.Sequential(*(nn.Linear(2, 2) for _ in range(20)))
    agent.adam = torch.optim.Adam(agent.online.parameters())
    agent.best, agent.target = agent.online.state_dict(), copy.deepcopy(agent.online)
    agent.replay, agent.itself = [np.zeros(2)] * 50, agent
    lines = tb.show(run=SimpleNamespace(agent=agent)).text.replace("run.agent.", "").splitlines()
    assert lines[:4] == [
        "`best` shares memory with `online` in 40 of its 40 tensors.",
        "Inside `replay`, 50 of 50 tensors share memory.",
        "`adam` holds 40 parameters of `online`.",
        "6 of the 81 blocks of memory are drawn.",
    ]
    assert lines[7].startswith("block 2 (shared)") and "replay[0], replay[1]" in lines[8]
