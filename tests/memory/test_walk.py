"""`show`, `compare`, `audit` and `clone` agree on what a module holds."""

import functools
import types
from collections import UserDict, deque
from dataclasses import dataclass

import pytest
import torch
from cloning_zoo import BATCH, ZOO, Net, used
from torch import nn

import torchbook as tb
from torchbook.memory.walk import holdings


@dataclass(slots=True)
class Slotted:
    layer: nn.Module


def nested(layer):
    return types.SimpleNamespace(a=Slotted(types.SimpleNamespace(b=Slotted(Slotted(layer)))))


# How a layer is put away, and how it is taken out again.
HIDING = {
    "list": (lambda layer: [layer], lambda extra: extra[0]),
    "dict in a tuple": (lambda layer: ({"k": layer},), lambda extra: extra[0]["k"]),
    "set": (lambda layer: {layer}, lambda extra: next(iter(extra))),
    "deque": (lambda layer: deque([layer]), lambda extra: extra[0]),
    "key of a dict": (lambda layer: {layer: 1}, lambda extra: next(iter(extra))),
    "UserDict": (lambda layer: UserDict(k=layer), lambda extra: extra["k"]),
    "slot": (Slotted, lambda extra: extra.layer),
    "five objects deep": (nested, lambda extra: extra.a.layer.b.layer.layer),
    "closure": (lambda layer: lambda: layer, lambda extra: extra()),
    "bound method": (lambda layer: layer.forward, lambda extra: extra.__self__),
    "partial": (lambda layer: functools.partial(print, layer), lambda extra: extra.args[0]),
}


@pytest.mark.parametrize("place", HIDING)
def test_all_four_find_a_layer_that_is_not_registered(place):
    hide, find = HIDING[place]
    layer = nn.BatchNorm1d(4)
    a, b = (Net(lambda m, x: find(m.extra)(x)) for _ in "ab")
    a.extra = b.extra = hide(layer)
    assert tb.show(a=a, b=b).text.count("(shared)") == 5
    assert {f.code for f in tb.compare(a, b).findings} & {"shared_memory", "calls_original"}

    assert [f.code for f in tb.audit(a, BATCH).findings] == ["unregistered"] * 2
    assert layer.num_batches_tracked == 0

    twin = tb.clone(a)
    assert find(twin.extra) is not layer and tb.compare(a, twin).ok
    assert tb.show(a=a, twin=twin).text.endswith("No memory is shared.")


@pytest.mark.parametrize("build", ZOO)
def test_what_is_registered_is_what_torch_lists(build):
    model = used(build)
    listed = [*model.named_parameters(remove_duplicate=False)]
    listed += model.named_buffers(remove_duplicate=False)
    found = [held.path for held in holdings(model) if held.registered and held.has_memory]
    assert sorted(found) == sorted(name for name, _ in listed)
    assert "shares memory" not in tb.show(model=model, twin=tb.clone(model)).text


def test_a_modules_own_references_to_its_parameters_are_not_ties():
    model = Net(rnn=nn.LSTM(2, 2))  # which also keeps a list of its weights
    model.optimizer = torch.optim.SGD(model.parameters())
    model.register_forward_hook(lambda *_: model.rnn.bias_hh_l0)
    model.layers = [model.rnn]
    said = [line for line in tb.show(model=model).text.splitlines() if line.endswith(".")]
    assert said == ["`model.optimizer` holds 4 parameters of `model`."]


def test_modules_that_register_each_other_are_walked_in_good_time():
    layers = [nn.Linear(1, 1) for _ in range(30)]
    for layer in layers:
        layer.others = nn.ModuleList(layers)
    found = [held for held in holdings(layers[0]) if held.has_memory]
    assert len(found) == 60
    assert len(holdings(layers[0], every_name=True)) < 20_000
