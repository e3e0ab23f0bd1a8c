"""`activations` in both languages, and `compare_activations`. Forward hooks are the oracle."""

import copy
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import torchbook as tb
from torchbook.lab.kit import draw_report


def mlp(activation=None, eps=1e-5):
    torch.manual_seed(0)
    middle = [nn.LayerNorm(32, eps), activation or nn.GELU("tanh"), nn.Dropout(0.1)]
    return nn.Sequential(nn.Linear(8, 32), *middle, nn.Linear(32, 32), nn.Softmax(-1)).eval()


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.head, self.table = nn.Linear(8, 11, bias=False), nn.Embedding(11, 8)
        self.lstm, self.mix = nn.LSTM(8, 8), nn.Linear(8, 8)
        self.head.weight = self.table.weight

    def forward(self, ids):
        x, (hidden, _) = self.lstm(self.table(ids))
        return self.head(self.mix(self.mix(x).relu_())), hidden


def models():
    first = mlp()
    conv = [nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(True), nn.Flatten()]
    return {
        "mlp": (first, torch.randn(5, 3, 8) / 4),
        "bfloat16": (copy.deepcopy(first).bfloat16(), torch.randn(5, 3, 8).bfloat16()),
        "conv": (nn.Sequential(*conv, nn.Linear(64, 3)), torch.randn(6, 2, 4, 4)),
        "tied": (Tied(), torch.randint(11, (5, 2))),
        "transformer": (nn.TransformerEncoderLayer(8, 2, 16).eval(), torch.randn(5, 2, 8)),
    }


def compare(a, b, x):
    return tb.compare_activations(tb.activations(a, x), tb.activations(b, x))


@pytest.mark.parametrize("name", ["mlp", "conv", "tied"])
def test_a_recording_holds_what_hooks_see(name):
    model, x = models()[name]
    recording, seen = tb.activations(model, x), {}

    def hook(prefix, inputs, output):
        call = f"{prefix}#2" if f"{prefix}:input" in seen else prefix
        seen[f"{call}:input"] = inputs[0].clone()
        seen[f"{call}:output"] = (output[0] if isinstance(output, tuple) else output).clone()

    for prefix, layer in model.named_children():
        if list(layer.parameters()):
            layer.register_forward_hook(lambda _, i, o, prefix=prefix: hook(prefix, i, o))
    result = model(x)
    seen |= zip(["output", "output#2"], result if name == "tied" else [result], strict=False)
    assert list(recording) == [*seen, "operations"]
    torch.testing.assert_close({key: recording[key] for key in seen}, seen)


def test_recording_changes_nothing():
    model = nn.Sequential(nn.ReLU(inplace=True), nn.BatchNorm1d(3), nn.Dropout())
    x = torch.randn(4, 3)
    before, given_x, random = tb.clone(model), x.clone(), torch.get_rng_state()
    tb.activations(model, input=x)
    assert tb.compare(before, model).ok and x.equal(given_x) and torch.get_rng_state().equal(random)
    assert model.training and model(x).requires_grad


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    """By case: Python's recording, and that of the C++ port."""
    folder, python = tmp_path_factory.mktemp("ports"), {}
    for name, (model, x) in models().items():
        torch.save({"model": model.state_dict(), "inputs": {"x": x}}, folder / f"{name}.pt")
        python[name] = tb.activations(model, x)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        cases = Path(__file__).with_name("activations_cases.cpp").read_text()
        tb.cpp.run("#include <torchbook/torchbook.h>\n" + cases)
    files = folder.glob("*.safetensors")
    return {f.stem: (python.get(f.stem, python["mlp"]), tb.load_state(f)) for f in files}


@pytest.mark.parametrize("name", models())
def test_a_right_port_is_ok_and_has_the_same_layers(ported, name):
    python, cpp = ported[name]
    assert set(python) - {"output#2"} == set(cpp)
    assert tb.compare_activations(python, cpp).ok and tb.compare_activations(cpp, python).ok


@pytest.mark.parametrize(
    ("name", "subject", "phrases"),
    [
        ("gelu", "4", ["before this layer", "a ran `gelu(approximate=tanh)`", "approximate=none"]),
        ("eps", "1", ["in this layer", "a ran `layer_norm(eps=1e-05)`", "(eps=1e-06)"]),
        ("dropout", "4", ["before this layer", "only b ran `dropout(p=0.1, train=true)`"]),
    ],
)
def test_a_mistake_in_a_port_is_located_and_named(ported, name, subject, phrases):
    (finding,) = tb.compare_activations(*ported[name]).findings
    assert (finding.code, finding.subject) == ("diverges", subject)
    assert all(phrase in finding.message for phrase in phrases), finding.message


def test_a_transposed_weight_another_input_and_another_ending():
    model, other, x = mlp(), mlp(), torch.randn(8, 8)
    other[4].weight.data = other[4].weight.data.t()
    (finding,) = compare(model, other, x).findings
    assert finding.subject == "4" and "same operations" in finding.message
    flipped = tb.compare_activations(tb.activations(model, x), tb.activations(model, x.t()))
    assert flipped.findings[0].subject == "0" and "layout" in flipped.findings[0].fix
    (finding,) = compare(model, model[:-1], x).findings
    assert finding.subject == "output" and "only a ran `softmax" in finding.message


def test_nan_on_one_side_is_a_difference_and_on_both_is_none():
    model, broken, x = mlp(), mlp(), torch.randn(8, 8)
    broken[1].bias.data[0] = torch.nan
    assert "NaN" in compare(model, broken, x).findings[0].message
    assert compare(broken, broken, x).ok


def test_layers_are_paired_without_a_prefix_and_a_lone_one_is_noted():
    model, x = mlp(), torch.randn(8, 8)
    wrapped = compare(nn.DataParallel(model), model, x)
    assert wrapped.ok and not wrapped.notes and len(wrapped.points) == 7
    lacking = mlp()
    lacking[1] = nn.Identity()
    report = compare(model, lacking, x)
    assert report.findings[0].subject == "4" and "`layer_norm" in report.findings[0].message
    assert report.notes == ("only a has `1`, which could not be compared.",)


def test_a_normalization_written_by_hand_agrees_with_torchs():
    class ByHand(nn.RMSNorm):
        def forward(self, x):
            return self.weight * (x * x.square().mean(-1, keepdim=True).add(1e-6).rsqrt())

    a, b = (nn.Sequential(kind(64, 1e-6)) for kind in (nn.RMSNorm, ByHand))
    assert compare(a, b, 3 * torch.randn(4, 64)).ok


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 8), st.booleans())
def test_rounding_alone_is_never_a_finding(seed, depth, batch, in_bfloat16):
    torch.manual_seed(seed)
    blocks = [[nn.Linear(32, 32), nn.LayerNorm(32), nn.GELU()] for _ in range(depth)]
    model, x = nn.Sequential(*sum(blocks, []), nn.Linear(32, 1)), torch.randn(batch, 32)
    dtype = torch.bfloat16 if in_bfloat16 else torch.float64
    converted = tb.activations(copy.deepcopy(model).to(dtype), x.to(dtype))
    assert tb.compare_activations(tb.activations(model, x), converted).ok


def test_the_report_is_drawn_and_names_stay_text():
    a, b = (nn.Sequential() for _ in range(2))
    for model in (a, b):
        model.add_module("<b>$x", nn.Linear(2, 2))
    html = draw_report(compare(a, b, torch.ones(2))).html
    assert "<svg" in html and "&lt;b&gt;$x" in html and "<b>$x" not in html


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="expected a recording as b"):
        tb.compare_activations(tb.activations(mlp(), torch.ones(8)), mlp().state_dict())
    with pytest.raises(ValueError, match="`weight` has no values"):
        tb.activations(nn.LazyLinear(2), torch.ones(2))


@pytest.mark.parametrize("which", [0, 1, 2, 11])
def test_a_difference_in_any_tensor_of_the_result_is_found(which):
    class Many(nn.Linear):
        wrong = None

        def forward(self, x):
            y = super().forward(x)
            return [y.exp() if at == self.wrong else y for at in range(12)]

    model, x = nn.Sequential(Many(2, 2)), torch.ones(2)
    right = tb.activations(model, x)
    model[0].wrong = which
    (finding,) = tb.compare_activations(right, tb.activations(model, x)).findings
    assert finding.subject == "output" and "exp" in finding.message


def test_a_port_without_batch_first_agrees_and_a_later_mistake_is_found():
    class Port(nn.Sequential):
        def forward(self, x):
            return self[0](x.transpose(0, 1)).transpose(0, 1)

    model = nn.Sequential(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)).eval()
    port, x = Port(nn.TransformerEncoderLayer(8, 2, 16)).eval(), torch.randn(2, 5, 8)
    port.load_state_dict(model.state_dict())
    assert tb.compare_activations(tb.activations(model, x), tb.activations(port, x)).ok
    port[0].norm2.eps = 0.1
    (finding,) = tb.compare_activations(tb.activations(model, x), tb.activations(port, x)).findings
    assert finding.subject == "0.norm2" and "eps" in finding.message
