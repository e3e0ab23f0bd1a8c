"""`activations` in both languages, and `compare_activations`. Forward hooks are the oracle."""

import copy
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import torchbook as tb
from torchbook.diagnostics.activations.operations import contrast
from torchbook.diagnostics.activations.pairing import Side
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
    ours, theirs = ([call.weights for call in Side(side, "").layers] for side in (python, cpp))
    assert ours == theirs and all(ours)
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


@pytest.mark.parametrize("batch", [2, 5])
def test_a_port_without_batch_first_agrees_and_a_later_mistake_is_found(batch):
    class Port(nn.Sequential):
        def forward(self, x):
            return self[0](x.transpose(0, 1)).transpose(0, 1)

    model = nn.Sequential(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)).eval()
    port, x = Port(nn.TransformerEncoderLayer(8, 2, 16)).eval(), torch.randn(batch, 5, 8)
    port.load_state_dict(model.state_dict())
    assert tb.compare_activations(tb.activations(model, x), tb.activations(port, x)).ok
    port[0].norm2.eps = 0.1
    (finding,) = tb.compare_activations(tb.activations(model, x), tb.activations(port, x)).findings
    assert finding.subject == "0.norm2" and "eps" in finding.message


class Net(nn.Module):
    """A model in one expression: its forward, then its layers."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in copy.deepcopy(layers).items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.function(self, x)


def subjects(a, b, x):
    return [finding.subject for finding in compare(a, b, x).findings]


def as_first_stored(recording):
    """With three fields in each line, as the first release wrote it."""
    lines = bytes(recording["operations"].tolist()).split(b"\n")
    text = b"\n".join(b"\t".join(line.split(b"\t")[:3]) for line in lines)
    return recording | {"operations": torch.tensor(list(text), dtype=torch.uint8)}


def test_a_difference_that_is_undone_is_a_note_and_hides_no_mistake():
    def attend(m, x):
        return m.out((m.q(x) @ m.k(x).T).softmax(-1) @ m.v(x))

    torch.manual_seed(0)
    layers = {name: nn.Linear(8, 8, bias=False) for name in ("q", "k", "v", "out")}
    model, port, x = Net(attend, **layers), Net(attend, **layers), torch.randn(5, 8)
    port.q.weight.data = port.q.weight.flip(0)
    assert subjects(model, port, x) == ["q"]  # although k and v agree after it
    port.k.weight.data = port.k.weight.flip(0)
    report = compare(model, port, x)
    assert report.ok and "`q` and `k`" in report.notes[0] and "2 layer calls" in repr(report)
    assert tb.compare_activations(
        *(as_first_stored(tb.activations(m, x)) for m in (model, port))
    ).ok
    port.out.weight.data = port.out.weight.t()
    assert subjects(model, port, x) == ["out"]
    mixed = as_first_stored(tb.activations(model, x)), tb.activations(port, x)
    assert tb.compare_activations(*mixed).findings[0].subject == "out"


def test_neither_fading_nor_an_argmax_undoes_a_difference():
    x = torch.randn(8, 32)
    for end in (lambda m, x: 1000 + m.norm(x), lambda m, x: m.norm(x).argmax(1)):
        a, b = (Net(end, norm=nn.LayerNorm(32, eps)) for eps in (1e-5, 2e-4))
        assert subjects(a, b, x) == ["norm"]


def test_a_weight_that_only_lends_its_dtype_or_is_one_of_three_equal_inputs():
    layers = {"first": nn.Linear(8, 8), "rnn": nn.GRU(8, 8), "attn": nn.MultiheadAttention(8, 2)}
    x = torch.randn(5, 3, 8)
    a = Net(lambda m, x: m.rnn(x.type_as(m.first.bias), m.first.bias.new_zeros(1, 3, 8)), **layers)
    report = compare(a, Net(lambda m, x: m.rnn(x), **layers), x)
    assert report.ok and not report.notes
    a = Net(lambda m, x: m.attn(x, x, x)[0], **layers)
    assert compare(a, Net(lambda m, x: m.attn(x + 0, x + 0, x + 0)[0], **layers), x).ok


@pytest.mark.parametrize("mask", [-1e4, -1e9, torch.finfo().min, -torch.inf])
def test_a_mask_hides_no_mistake(mask):
    head, x = nn.Linear(6, 6), torch.randn(8, 6)
    a, b = (
        Net(lambda m, x, t=t: (m.head(x) / t).masked_fill(x > -0.5, mask), head=head)
        for t in (1.0, 1.01)
    )
    assert "div(other=1.01)" in compare(a, b, x).findings[0].message
    wide = tb.activations(copy.deepcopy(a).double(), x.double())
    assert tb.compare_activations(tb.activations(a, x), wide).ok


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("tracks", [True, False])
def test_a_momentum_is_reported_just_when_the_buffers_part(training, tracks):
    norms = (nn.BatchNorm1d(3, momentum=m, track_running_stats=tracks) for m in (0.01, 0.99))
    a, b, x = *(nn.Sequential(norm).train(training) for norm in norms), torch.randn(6, 3)
    report = compare(a, b, x)
    a(x), b(x)
    assert (
        ("momentum" in repr(report)) != report.ok == all(map(torch.equal, a.buffers(), b.buffers()))
    )


@pytest.mark.parametrize("names", [("0", "1", "2"), ("fc1", "fc2", "fc3")])
@pytest.mark.parametrize("mistake", [torch.t, torch.randn_like])
def test_layers_with_other_names_are_paired(names, mistake):
    def forward(m, x):
        first, second, third = m.children()
        return third(second(first(x).tanh()).tanh())

    model = nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 8))
    port, x = Net(forward, **dict(zip(names, model[::2], strict=True))), torch.randn(6, 8)
    assert repr(compare(model, port, x)).startswith("ok: 3 layer calls")
    weight = port.get_submodule(names[1]).weight
    weight.data = mistake(weight)
    (finding,) = compare(model, port, x).findings
    assert finding.subject == "2" and f"`{names[1]}` in b" in finding.message


def test_what_was_not_compared_is_not_said_to_agree():
    a, b = nn.Sequential(nn.Linear(4, 2)), Net(lambda m, x: x[:, :2])
    assert "no layer could be compared" in compare(a, b, torch.ones(3, 4)).findings[0].message


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("linear();", "addmm(beta=1, alpha=1);"),
        ("linear();", "matmul();add(alpha=1);"),
        ("max_pool2d(kernel_size=2x2, stride=2x2);", "max_pool2d_with_indices(kernel_size=2);"),
        ("div(other=8);permute();", "mul(other=0.125);permute();permute();"),
        ("scaled_dot_product_attention();", "permute();matmul();div(other=2);softmax();matmul();"),
    ],
)
def test_two_spellings_are_not_listed_and_the_cause_is(a, b):
    assert "only" not in contrast(a, b) + contrast(b, a)
    assert contrast(a, b + "relu();").count("`") == 2


def test_a_permute_on_one_side_is_named_and_a_dim_has_one_spelling():
    layer, x = nn.Linear(4, 4), torch.randn(4, 4)
    a = Net(lambda m, x: m.f(m.f(x).softmax(1).t()), f=layer)
    b = Net(lambda m, x: m.f(m.f(x).softmax(-1)), f=layer)
    assert compare(a, b, x).findings[0].message.endswith("There, only a ran `permute`.")


def test_layers_in_one_block_of_memory_are_told_apart():
    model, x = models()["transformer"]
    apart = tb.activations(model, x)
    nn.utils.vector_to_parameters(
        nn.utils.parameters_to_vector(model.parameters()), model.parameters()
    )
    assert tb.activations(model, x)["operations"].equal(apart["operations"])
