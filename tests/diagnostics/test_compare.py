import copy
from collections import OrderedDict
from dataclasses import dataclass

import cloning_zoo as zoo
import numpy as np
import pytest
import torch
from cloning_zoo import BATCH, ZOO, Net, assert_same, used, values
from torch import nn
from torch.nn.utils import parametrize

import torchbook as tb

DEEPCOPY_FAILS = {"old_norms", "stored_activation", "stored_view", "recurrent_parametrized"}
DEEPCOPY_DIFFERS = {"tied_by_transpose", "overlapping_slices", "closures", "weak_parent"}


def found(a, b):
    return [(finding.code, finding.subject) for finding in tb.compare(a, b).findings]


@pytest.mark.parametrize("build", ZOO)
def test_healthy_copies_raise_no_alarm_and_nothing_changes(build):
    model = used(build)
    before, random_state = values(model), torch.get_rng_state()
    snapshot = copy.deepcopy(model.state_dict())
    assert found(model, snapshot) == found(model.state_dict(), snapshot) == []
    assert_same(values(model), before)
    assert torch.equal(random_state, torch.get_rng_state())
    assert found(model, used(build)) == []
    assert repr(tb.compare(model, tb.clone(model))) == "ok: b is a faithful, independent copy of a"
    if build.__name__ not in DEEPCOPY_FAILS | DEEPCOPY_DIFFERS | {"compiled"}:
        assert found(model, copy.deepcopy(model)) == []


@pytest.mark.parametrize("build", ZOO)
def test_aliases_and_strangers_are_told_apart(build):
    model = used(build)
    assert {code for code, _ in found(model, model)} - {"calls_original"} == {"shared_memory"}
    assert {code for code, _ in found(model, used(build, seed=1))} == {"values_differ"}


@pytest.mark.parametrize(
    "snapshot", [dict, copy.copy, lambda state: {k: v.detach().cpu() for k, v in state.items()}]
)
def test_best_weights_that_keep_training(snapshot):
    model = nn.Linear(2, 2)
    best = snapshot(model.state_dict())
    assert found(model, best) == [("shared_memory", "weight"), ("shared_memory", "bias")]


def test_sharing_is_by_bytes_and_under_any_key():
    x = torch.zeros(8)
    assert found({"w": x[::2]}, {"w": x[1::2]}) == []
    assert found({"w": x[:4]}, {"w": x[3:7].numpy()}) == [("shared_memory", "w")]
    assert found({"v": x, "w": x + 0}, {"v": x + 0, "w": x}) == [("shared_memory", "w")]


def test_keys_shapes_dtypes_and_values():
    a = {"gone": 0, "s": torch.ones(3), "d": torch.ones(1), "v": torch.tensor([1.0, torch.nan, 3])}
    b = {"new": 0, "s": torch.ones(1), "d": torch.ones(1).half(), "v": a["v"] * torch.arange(1, 4)}
    assert found(a, b) == [
        ("missing_key", "gone"),
        ("unexpected_key", "new"),
        ("shape_differs", "s"),
        ("dtype_differs", "d"),
        ("values_differ", "v"),
    ]
    assert tb.compare(a, b).findings[-1].message == "1 of 3 values differs, by up to 6."


def test_the_smallest_differences_count():
    big = torch.zeros(400, 400).t()
    other = big.clone()
    other[-1, -1] = 1e-40
    for a, b in [(big, other), (torch.tensor(2**60), torch.tensor(2**60 + 1))]:
        assert found({"w": a}, {"w": b}) == [("values_differ", "w")]


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod.", "model."])
def test_a_prefix_is_one_finding_and_values_are_still_compared(prefix):
    model = nn.Linear(2, 2)
    state = {prefix + key: value.clone() for key, value in model.state_dict().items()}
    assert found(model, state) == found(state, model) == [("key_prefix", prefix)]
    state[prefix + "bias"] += 1
    assert found(model, state) == [("key_prefix", prefix), ("values_differ", "bias")]


def test_a_prefix_inside_a_key():
    layer = nn.Linear(2, 2)
    wrapped = Net(module=nn.DataParallel(tb.clone(layer)))
    assert found(Net(module=layer), wrapped) == [("key_prefix", "module.")]


def blocks(count=100, width=2):
    return Net(h=nn.Sequential(*(nn.Linear(2, width) for _ in range(count))))


@pytest.mark.parametrize("prefix", ["transformer.", "model.backbone.", "module.transformer."])
def test_any_common_prefix_is_recognised_beside_other_keys(prefix):
    model = blocks()
    state = {prefix + key: value.clone() for key, value in model.state_dict().items()}
    state |= {prefix + "h.0.mask": torch.ones(1), "head.weight": torch.ones(1)}
    del state[prefix + "h.7.bias"]
    assert found(model, state) == [
        ("key_prefix", prefix),
        ("missing_key", "h.7.bias"),
        ("unexpected_key", prefix + "h.0.mask"),
        ("unexpected_key", "head.weight"),
    ]
    assert found(state, model)[0] == ("key_prefix", prefix)


def test_a_prefix_is_not_guessed():
    pair = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)).state_dict()
    assert "key_prefix" not in dict(found(nn.Linear(2, 2), pair))
    assert "key_prefix" not in dict(found({"w": 1, "bias": 1}, {"w": 1, "fc.bias": 1}))


def test_a_long_mismatch_is_printed_by_submodule():
    report = tb.compare(Net(body=blocks(), head=nn.Linear(2, 2)), {"head.bias": torch.ones(2)})
    assert len(report.findings) == 202
    assert "  body.* (all 200) and head.weight: in a, not in b." in repr(report).splitlines()
    assert len(repr(tb.compare(blocks(), blocks()))) < 1500


@pytest.mark.parametrize("shape", [(2, 3), (3, 3), (4, 2, 3, 5)])
def test_a_transposed_weight_is_called_that(shape):
    weight = torch.randn(shape)
    (fault,) = tb.compare({"w": weight}, {"w": weight.mT.clone()}).findings
    assert "transposed" in fault.message and "Transpose" in fault.fix
    assert "transposed" not in repr(tb.compare({"w": weight}, {"w": weight[1:] + 1}))


def encoder(**options):
    torch.manual_seed(0)
    return nn.TransformerEncoderLayer(4, **{"nhead": 2, "dim_feedforward": 4} | options)


@pytest.mark.parametrize(
    ("a", "b", "subjects"),
    [
        (
            nn.Sequential(nn.LayerNorm(4, eps=1e-5), nn.GELU()),
            nn.Sequential(nn.LayerNorm(4, eps=0.1), nn.ReLU()),
            ["0.eps", "1"],
        ),
        (nn.GELU(), nn.GELU("tanh"), ["approximate"]),
        (nn.Tanh(), nn.ReLU(), ["the module itself"]),
        (nn.MaxPool2d((2, 2)), nn.MaxPool2d((2, 2), (2, 1)), ["stride"]),
        (nn.Sequential(nn.Tanh()), nn.Sequential(nn.Tanh(), nn.Dropout()), ["1"]),
        (encoder(), encoder(activation="gelu"), ["activation"]),
        (encoder(), encoder(nhead=1), ["self_attn.num_heads"]),
        (
            nn.Sequential(OrderedDict(a=nn.Tanh(), b=nn.ReLU())),
            nn.Sequential(OrderedDict(b=nn.ReLU(), a=nn.Tanh())),
            ["the module itself"],
        ),
    ],
)
def test_other_layers_and_other_settings(a, b, subjects):
    assert found(a, b) == found(b, a) == [("settings_differ", subject) for subject in subjects]


@pytest.mark.parametrize("wrap", [nn.DataParallel, lambda model: Net(model=model)])
def test_settings_are_compared_through_a_prefix(wrap):
    assert found(nn.LayerNorm(2), wrap(nn.LayerNorm(2)))[1:] == []
    assert found(nn.LayerNorm(2), wrap(nn.LayerNorm(2, 0.1)))[1:] == [("settings_differ", "eps")]


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (lambda n: n, "extra"),
        (lambda n: {"scale": n}, "extra['scale']"),
        (lambda n: [0] * n, "extra[1]"),
        (lambda n: {n}, "extra"),
        (lambda n: Settings(torch.ones(2) * n), "extra.mean"),
        (lambda n: np.full(2, n), "extra"),
        (lambda n: [nn.LeakyReLU(n)], "extra[0].negative_slope"),
        (lambda n: lambda x: x * n, "extra.<n>"),
        (lambda n: torch.Generator().manual_seed(n), "extra"),
        (lambda n: np.random.default_rng(n), "extra"),
    ],
)
def test_other_state_that_differs_is_named_and_the_copy_is_not_called_faithful(make, path):
    assert tb.compare(Net(extra=make(1)), Net(extra=make(1))).notes == ()
    report = tb.compare(Net(extra=make(1)), Net(extra=make(2)))
    assert report.ok and "faithful" not in repr(report)
    assert [note.split("`")[1] for note in report.notes] == [path]


def test_a_class_that_was_defined_again_is_judged_by_its_forward():
    def define(forward):
        return type("Block", (nn.Module,), {"forward": forward})()

    first = define(lambda self, x: x.relu())
    assert found(first, define(lambda self, x: x.relu())) == []
    assert found(first, define(lambda self, x: x.tanh()))[0][0] == "settings_differ"


def test_a_hook_on_one_side_is_a_note():
    hooked = nn.ReLU()
    hooked.register_forward_hook(lambda module, inputs, output: 2 * output)
    assert "`_forward_hooks[0]` differs: absent in a" in tb.compare(nn.ReLU(), hooked).notes[0]


def test_ties():
    model = zoo.tied()
    untied = tb.clone(model)
    untied[1].weight = nn.Parameter(untied[0].weight.detach().clone())
    assert found(model, untied) == found(untied, model) == [("ties_differ", "1.weight")]
    assert found(model.state_dict(), untied.state_dict()) == [("ties_differ", "1.weight")]
    assert found(model, untied.state_dict()) == []
    untied.load_state_dict(copy.deepcopy(model.state_dict()), assign=True)
    assert found(model, untied) == [("ties_differ", "1.weight")]
    model = zoo.tied_by_transpose()
    assert found(model, copy.deepcopy(model)) == [("ties_differ", "1.weight")]


def test_functions_that_call_the_original_are_each_named():
    model = zoo.closures()
    subjects = ["_forward_hooks[0]", "a", "b", "d", "e"]  # deepcopy does rebuild the partial, c
    assert sorted(found(model, copy.deepcopy(model))) == [("calls_original", s) for s in subjects]
    model = zoo.weak_parent()
    assert ("calls_original", "child.parent") in found(model, copy.deepcopy(model))


def test_a_deep_copy_of_a_parametrized_layer_is_a_fault_only_inside_cached():
    model = zoo.parametrized()[1]
    deep = copy.deepcopy(model)
    assert "parametrize.cached()" in tb.compare(model, deep).notes[0]
    with parametrize.cached():
        assert found(model, deep) == [("calls_original", "parametrizations")]
        assert found(model, tb.clone(model)) == []


def test_harmless_sharing_is_no_alarm():
    log, relu, mask = [], nn.ReLU(), torch.ones(4)
    model = zoo.stored_activation()
    twin = tb.clone(model)
    for each in (model, twin):
        each.activation = relu
        each.register_forward_hook(lambda module, inputs, output: log.append(output * mask))
        each(BATCH)
    assert found(model, twin) == []


def test_state_outside_the_state_dict():
    model = zoo.odd_buffers()
    twin = tb.clone(model)
    twin.noise += 1
    assert found(model, twin) == [("values_differ", "noise")]
    twin.noise = model.noise
    twin.helpers = [model.layer]
    assert found(model, twin) == [
        ("shared_memory", "noise"),
        ("shared_memory", "helpers[0].weight"),
    ]


def test_lazy_and_meta_modules():
    assert found(nn.LazyLinear(2), nn.LazyLinear(2)) == []
    assert found(nn.LazyLinear(2, False), nn.Linear(2, 2, False)) == [("shape_differs", "weight")]
    lazy = nn.LazyLinear(2, False)
    assert ("shared_memory", "weight") in found(lazy, copy.copy(lazy))
    meta = nn.Linear(2, 2, False, "meta")
    assert found(meta, nn.Linear(2, 2, False, "meta")) == []
    assert found(meta, nn.Linear(2, 2, False)) == [("values_differ", "weight")]


@pytest.mark.filterwarnings("ignore")
def test_a_quantized_model():
    model = torch.ao.quantization.quantize_dynamic(Net(a=nn.Linear(4, 4), b=nn.LSTM(4, 4)))
    other = torch.ao.quantization.quantize_dynamic(Net(a=nn.Linear(4, 4), b=nn.LSTM(4, 4)))
    assert found(model, tb.clone(model)) == []
    assert {subject[0] for _, subject in found(model, other)} == {"a", "b"}
    with pytest.raises(ValueError, match="quantized"):
        tb.soft_update(model, other)


@dataclass
class Settings:
    mean: torch.Tensor


def test_a_whole_training_checkpoint():
    model = nn.Linear(4, 2)
    optimizer = torch.optim.Adam(model.parameters())
    model(BATCH).sum().backward()
    optimizer.step()
    checkpoint = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    checkpoint |= {"loss": float("nan"), "numpy": np.random.get_state(), "names": np.array(["a"])}
    checkpoint |= {"rng": np.random.default_rng(0), "settings": Settings(torch.ones(2))}
    saved = copy.deepcopy(checkpoint)
    assert found(checkpoint, saved) == []
    saved["optimizer"]["param_groups"][0]["lr"] = 1
    saved["optimizer"]["state"][1]["exp_avg"] = optimizer.state[model.bias]["exp_avg"]
    saved["rng"].random()
    assert found(checkpoint, saved) == [
        ("shared_memory", "optimizer.state.1.exp_avg"),
        ("values_differ", "optimizer.param_groups.0.lr"),
        ("values_differ", "rng"),
    ]


def test_bad_arguments():
    with pytest.raises(TypeError, match="as b, found Tensor"):
        tb.compare({}, torch.ones(1))
    loop = {}
    loop["again"] = loop
    with pytest.raises(ValueError, match="`again` contains itself"):
        tb.compare(loop, {})


def test_a_fix_fits_its_subject():
    a, b = nn.Linear(2, 2), nn.Linear(2, 2)
    assert all("soft_update(b, a)" in finding.fix for finding in tb.compare(a, b).findings)
    runs = [
        {
            "optimizer": torch.optim.SGD(a.parameters(), lr=seed).state_dict(),
            "rng": torch.Generator().manual_seed(seed).get_state(),
            f"best {seed}": 0.5,
        }
        for seed in (1, 2)
    ]
    fixes = [finding.fix for finding in tb.compare(*runs).findings]
    assert len(fixes) == 4
    assert not any(word in fix for fix in fixes for word in ("soft_update", "buffer", "module"))
