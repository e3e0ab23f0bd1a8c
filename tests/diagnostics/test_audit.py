import copy
import random
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.distributions import Normal, TanhTransform
from torch.nn.utils import parametrizations, prune
from torch.utils.checkpoint import checkpoint

import torchbook as tb


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


class Model(nn.Module):
    """A model in one expression: its forward, then its attributes."""

    def __init__(self, function, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, *inputs):
        return self.function(self, *inputs)


@dataclass(slots=True)
class Output:
    logits: torch.Tensor
    labels: torch.Tensor


def param(*values):
    return nn.Parameter(torch.tensor(values))


def linear():
    return nn.Linear(4, 4)


def zeroed(module):
    for parameter in module.parameters():
        nn.init.zeros_(parameter)
    return module


def batch():
    return torch.randn(6, 4)


def sequences():
    return torch.randn(3, 5, 4)


def tokens():
    return torch.randint(10, (3, 5))


def found(report):
    return sorted((finding.code, finding.subject) for finding in report.findings)


def convolutional():
    return nn.Sequential(
        *[nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Dropout(0.5)],
        *[nn.MaxPool2d(2), nn.Flatten(), nn.Linear(16, 3), nn.Softmax(1)],
    )


def tied():
    model = nn.Sequential(nn.Embedding(10, 4, padding_idx=0), nn.Linear(4, 10))
    model[1].weight = model[0].weight
    return model


def attention(m, x):
    return F.scaled_dot_product_attention(m.q(x), m.k(x), m.v(x))


def layer_drop(draw):
    def forward(m, x):
        for layer in m.layers:
            x = x + layer(x) if draw() < 0.5 else x
        return m.head(x)

    return Model(forward, layers=nn.ModuleList(linear() for _ in range(6)), head=linear())


def zero_gates(m, x):
    return x + m.a * (m.b * (m.c * m.layer(x) + x) + x)


def physics(m, x):
    x = x.detach().requires_grad_()
    y = m.layer(x).tanh()
    return y, torch.autograd.grad(y.sum(), x, create_graph=True)[0]


def keeps_activation(m, x):
    m.last = m.layer(x)
    return m.last


def with_view():
    layer = linear()
    return Model(lambda m, x: m.layer(x) @ m.back, layer=layer, back=layer.weight.t())


def deprecated(function, *args):
    with warnings.catch_warnings(action="ignore"):
        return function(*args)


def checkpointed(reentrant):
    def forward(m, x):
        return checkpoint(m.b, m.a(x), use_reentrant=reentrant)

    return Model(forward, a=linear(), b=linear())


HEALTHY = {
    "convolutional": lambda: (convolutional(), torch.randn(2, 2, 6, 6)),
    "eval mode": lambda: (convolutional().eval(), torch.randn(2, 2, 6, 6)),
    "eval mode, one sample": lambda: (
        nn.Sequential(linear(), nn.BatchNorm1d(4)).eval(),
        torch.randn(1, 4),
    ),
    "head for training only": lambda: (
        Model(
            lambda m, x: (m.a(x), m.b(x)) if m.training else m.a(x), a=linear(), b=linear()
        ).eval(),
        batch(),
    ),
    "lstm": lambda: (nn.LSTM(4, 4, 2, dropout=0.3, bidirectional=True), sequences()),
    "packed gru": lambda: (nn.GRU(4, 4), nn.utils.rnn.pack_sequence([batch(), batch()[:3]])),
    "transformer": lambda: (nn.Transformer(4, 2, 1, 1, 8, batch_first=True), *[sequences()] * 2),
    "key bias": lambda: (Model(attention, q=linear(), k=linear(), v=linear()), sequences()),
    "bias that cancels exactly": lambda: (
        Model(lambda m, x: (x + m.bias) - (x * m.gain + m.bias), bias=param(1.0), gain=param(1.0)),
        batch(),
    ),
    "bias before BatchNorm": lambda: (
        nn.Sequential(nn.Linear(4, 1), nn.BatchNorm1d(1)),
        torch.randn(2, 4),
    ),
    "ends in LayerNorm": lambda: (nn.Sequential(linear(), nn.LayerNorm(4)), batch()),
    "zero last layer": lambda: (nn.Sequential(linear(), nn.Tanh(), zeroed(linear())), batch()),
    "nested zero gates": lambda: (
        Model(zero_gates, a=param(0.0), b=param(0.0), c=param(0.0), layer=linear()),
        batch(),
    ),
    "zeros as input": lambda: (nn.Linear(4, 4), torch.zeros(1, 4)),
    "layer drop, torch": lambda: (layer_drop(lambda: torch.rand(())), batch()),
    "layer drop, numpy": lambda: (layer_drop(np.random.rand), batch()),
    "layer drop, python": lambda: (layer_drop(random.random), batch()),
    "tied": lambda: (tied(), tokens()),
    "sparse embedding": lambda: (nn.Embedding(10, 4, sparse=True, max_norm=0.5), tokens()),
    "sparse buffer": lambda: (
        Model(lambda m, x: m.links @ m.a(x), a=linear(), links=nn.Buffer(torch.eye(6).to_sparse())),
        batch(),
    ),
    "spectral norm": lambda: (parametrizations.spectral_norm(linear()), batch()),
    "old weight norm": lambda: (deprecated(nn.utils.weight_norm, linear()), batch()),
    "pruned": lambda: (prune.l1_unstructured(linear(), "weight", 0.5), batch()),
    "compiled": lambda: (torch.compile(linear(), backend="aot_eager"), batch()),
    "checkpoint": lambda: (checkpointed(False), batch()),
    "reentrant checkpoint": lambda: (checkpointed(True), batch()),
    "frozen trunk": lambda: (nn.Sequential(linear().requires_grad_(False), linear()), batch()),
    "dict in and out": lambda: (
        Model(
            lambda m, d: {"a": [m.a(d["x"]), None], "b": (m.b(d["x"]), 3)}, a=linear(), b=linear()
        ),
        {"x": batch()},
    ),
    "dataclass": lambda: (Model(lambda m, x: Output(m.a(x), x.argmax(1)), a=linear()), batch()),
    "distribution": lambda: (
        Model(lambda m, x: Normal(m.a(x), m.std()), a=linear(), std=tb.NonNegativeParameter()),
        batch(),
    ),
    "masked logits": lambda: (
        Model(lambda m, x: m.a(x) + m.mask, a=linear(), mask=nn.Buffer(torch.eye(6, 4).log())),
        batch(),
    ),
    "boundary values": lambda: (tb.TanhParameter(torch.tensor([1.0, -1.0])),),
    "input from another model": lambda: (linear(), linear()(batch())),
    "input changed in place": lambda: (nn.Sequential(nn.ReLU(inplace=True), linear()), batch()),
    "gradient inside forward": lambda: (Model(physics, layer=linear()), batch()),
    "stored activation": lambda: (Model(keeps_activation, layer=linear()), batch()),
    "stored view": lambda: (with_view(), batch()),
    "cached transform of an activation": lambda: (
        Model(lambda m, x: m.squash(m.a(x)), a=linear(), squash=TanhTransform(cache_size=1)),
        batch(),
    ),
    "clamp within range": lambda: (Model(lambda m: m.w.clamp(-2, 2), w=param(0.0, 1.0)),),
    "bfloat16": lambda: (linear().bfloat16(), batch().bfloat16()),
    "complex": lambda: (nn.Linear(4, 4, dtype=torch.cfloat), batch().cfloat()),
}
if hasattr(torch.jit, "script"):  # which torch 2.16 lacks
    HEALTHY["scripted"] = lambda: (
        deprecated(torch.jit.script, convolutional()),
        torch.randn(2, 2, 6, 6),
    )


def snapshot(model, inputs):
    tensors = [*model.parameters(), *model.buffers()]
    tensors += [x for x in inputs if isinstance(x, torch.Tensor)]
    return {
        "identities": [(id(t), t._version, t.requires_grad) for t in tensors],
        "values": [t.detach().to_dense().tolist() for t in tensors],
        "gradients": [p.grad is not None and p.grad.tolist() for p in model.parameters()],
        "modules": [(m.training, list(vars(m)), len(m._forward_hooks)) for m in model.modules()],
        "random": [torch.get_rng_state().tolist(), random.getstate(), repr(np.random.get_state())],
    }


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_model_is_ok_and_unchanged(name):
    random.seed(0), np.random.seed(0)
    model, *inputs = HEALTHY[name]()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    before = snapshot(model, inputs)
    assert found(tb.audit(model, *inputs, optimizer=optimizer)) == []
    assert snapshot(model, inputs) == before


@pytest.mark.parametrize(
    "context", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
)
def test_the_callers_context_does_not_matter(context):
    model = Model(lambda m, x: m.a(x), a=linear(), spare=param(1.0))
    with context():
        assert found(tb.audit(model, batch())) == [("no_gradient", "spare")]


def test_training_goes_on_exactly_as_without_an_audit():
    def train(model, audit):
        torch.manual_seed(1)
        optimizer = torch.optim.Adam(model.parameters())
        for _ in range(3):
            x = torch.randn(2, 2, 6, 6)
            loss = model(x).square().sum()
            if audit:  # between forward and backward, with gradients left from the last step
                assert tb.audit(model, x, optimizer=optimizer).ok
            loss.backward()
            optimizer.step()
        return model.state_dict()

    model = convolutional()
    zeroed(model[6])
    expected = train(copy.deepcopy(model), audit=False)
    torch.testing.assert_close(train(model, audit=True), expected, rtol=0, atol=0)


def test_state_is_put_back_when_forward_raises():
    def forward(m, x):
        m.calls += 1
        m.log.append(torch.rand(1, generator=m.generator))
        m.total += m.norm(x).sum()
        raise KeyError("the model's own")

    state = {"calls": 0, "log": [], "generator": torch.Generator(), "total": torch.zeros(())}
    model = Model(forward, norm=nn.BatchNorm1d(4), **state)
    before, drawn = snapshot(model, []), model.generator.get_state()
    with pytest.raises(KeyError, match="the model's own"):
        tb.audit(model, torch.ones(2, 4))
    assert snapshot(model, []) == before and torch.equal(model.generator.get_state(), drawn)
    assert (model.calls, model.log, model.total.item()) == (0, [], 0)
    assert not model.total.requires_grad


def test_arrays_and_slots_are_put_back():
    def forward(m, x, seen):
        m.mean += x.numpy().mean(0)
        m.last.logits = m.a(x)
        seen[0] = 1
        return m.last.logits

    last, seen = Output(logits := torch.ones(1), torch.ones(1)), np.zeros(2)
    fixed = np.broadcast_to(0.0, 3)  # read-only
    model = Model(forward, a=linear(), mean=np.zeros(4), last=last, fixed=fixed)
    assert tb.audit(model, batch(), seen).ok
    assert not model.mean.any() and not seen.any() and last.logits is logits


def test_mixed_modes_are_put_back():
    model = convolutional().eval()
    model[3].train()
    tb.audit(model, torch.randn(2, 2, 6, 6))
    assert [name for name, module in model.named_modules() if module.training] == ["3"]


def test_no_optimizer_hook_fires():
    for model in map(checkpointed, [False, True]):
        calls = []
        model.b.weight.register_post_accumulate_grad_hook(calls.append)
        assert tb.audit(model, batch()).ok and not calls
        model(batch()).sum().backward()
        assert len(calls) == 1


def test_lazy_modules_stay_lazy():
    model = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())
    assert tb.audit(model, batch(), optimizer=torch.optim.SGD(model.parameters())).ok
    report = tb.audit(model, batch(), optimizer=torch.optim.SGD(model[0].parameters()))
    assert found(report) == [("stale_optimizer", "1.bias"), ("stale_optimizer", "1.weight")]
    assert model[0].has_uninitialized_params()
    assert model(batch()).shape == (6, 3)


def test_a_replaced_parameter_and_a_forgotten_one():
    model = nn.Sequential(linear())
    optimizer = torch.optim.SGD(model.parameters())
    model[0].bias = nn.Parameter(torch.zeros(4))
    model.append(nn.PReLU())
    replaced, forgotten = tb.audit(model, batch(), optimizer=optimizer).findings
    assert (replaced.code, replaced.subject) == ("stale_optimizer", "0.bias")
    assert (forgotten.code, forgotten.subject) == ("stale_optimizer", "1.weight")
    assert "replaced" in replaced.message and "add_param_group" in forgotten.fix


def test_several_optimizers_and_several_models():
    model, other = nn.Sequential(linear(), linear()), linear()
    first = torch.optim.SGD([*model[0].parameters(), *other.parameters()])
    second = torch.optim.Adam(model[1].parameters())
    assert tb.audit(model, batch(), optimizer=[first, second]).ok
    assert tb.audit(other, batch(), optimizer=first).ok
    assert len(tb.audit(model, batch(), optimizer=first).findings) == 2


def test_frozen_parameters_and_a_zero_rate_are_notes():
    model = nn.Sequential(linear().requires_grad_(False), linear())
    report = tb.audit(model, batch(), optimizer=torch.optim.SGD(model[1].parameters(), lr=0))
    assert report.ok and "`0.weight`" in report.notes[0] and "learning rate" in report.notes[1]
    assert tb.audit(model.requires_grad_(False), batch()).ok


def replaces_itself(m, x):
    m.w = nn.Parameter(m.w.clamp(min=0))
    return m.w * x


def carries_state(m, x):
    m.state = m.w * (x + m.state)
    return m.state


def averages(m, x):
    m.mean = 0.9 * m.mean + 0.1 * (m.w * x).mean()
    return m.w * x


def caches_on_first_call(m, x):
    if m.cache is None:
        m.cache = m.w.exp()
    return m.cache * x


def derived_in_init():
    w = param(1.0)
    return Model(lambda m, x: m.scaled * x, w=w, scaled=w / 2)


def cached_transform():
    return Model(lambda m, x: m.squash(m.w) * x, w=param(0.5), squash=TanhTransform(cache_size=1))


def in_closure():
    hidden = param(1.0)
    return Model(lambda m, x: hidden * x)


def of_w(function, *values):
    return lambda: Model(lambda m, x: function(m.w, x), w=param(*values or [1.0]))


FAULTY = {
    "plain list": (
        lambda: Model(lambda m, x: m.layers[0](x), layers=[nn.Linear(4, 4, bias=False)]),
        ("unregistered", "layers[0].weight", "ModuleList"),
    ),
    "plain dict": (
        lambda: Model(lambda m, x: m.gains["a"] * x, gains={"a": param(1.0)}),
        ("unregistered", "gains['a']", "ParameterDict"),
    ),
    "plain tensor": (
        lambda: Model(lambda m, x: m.w * x, w=torch.ones(1, requires_grad=True)),
        ("unregistered", "w", "nn.Parameter"),
    ),
    "converted after wrapping": (
        lambda: Model(lambda m, x: m.w * x, w=param(1.0).double()),
        ("unregistered", "w", ".to()"),
    ),
    "layer built in forward": (
        lambda: Model(lambda m, x: nn.Linear(4, 2, bias=False)(x)),
        ("unregistered", "a tensor of shape [2, 4]", "__init__"),
    ),
    "closure": (in_closure, ("unregistered", "a tensor of shape [1]", "closure")),
    "replaced in forward": (
        lambda: Model(replaces_itself, w=param(1.0)),
        ("stale_optimizer", "w", "each forward"),
    ),
    "cached transform": (cached_transform, ("cached_value", "w", "`squash`")),
    "derived in __init__": (derived_in_init, ("cached_value", "scaled", "`w`")),
    "cached on first call": (
        lambda: Model(caches_on_first_call, w=param(1.0), cache=None),
        ("cached_value", "cache", "`w`"),
    ),
    "state not detached": (
        lambda: Model(carries_state, w=param(1.0), state=0),
        ("cached_value", "state", "detach"),
    ),
    "running mean not detached": (
        lambda: Model(averages, w=param(1.0), mean=nn.Buffer(torch.zeros(()))),
        ("graph_kept", "mean", "every step"),
    ),
    "running sum, in place": (
        lambda: Model(
            lambda m, x: (m.sum.add_(m.w), m.w * x)[1], w=param(1.0), sum=nn.Buffer(torch.zeros(1))
        ),
        ("graph_kept", "sum", "every step"),
    ),
    "list of outputs": (
        lambda: Model(lambda m, x: m.log.append(m.w * x) or m.log[-1], w=param(1.0), log=[]),
        ("graph_kept", "log[1]", "this list"),
    ),
    "unused": (of_w(lambda w, x: x.to(w.dtype)), ("no_gradient", "w", "does not use")),
    "detach": (of_w(lambda w, x: w.detach() * x), ("no_gradient", "w", "reads it")),
    ".data": (of_w(lambda w, x: w.data * x), ("no_gradient", "w", "reads it")),
    ".item()": (of_w(lambda w, x: w.item() * x), ("no_gradient", "w", "reads it")),
    "argmax": (of_w(lambda w, x: (w * x).argmax()), ("no_gradient", "w", "reads it")),
    "dead clamp": (
        of_w(lambda w, x: w.clamp(-20, 2).exp() * x, 3.0),
        ("no_gradient", "w", "clamp"),
    ),
    "dead clamp under dropout": (
        of_w(lambda w, x: F.dropout((2 * w).clamp(max=2) * x), 3.0),
        ("no_gradient", "w", "clamp"),
    ),
    "partly dead clamp": (
        of_w(lambda w, x: w.clamp(min=0) * x, 1.0, -1.0, 1.0, 1.0),
        ("no_gradient", "w", "1 of its 4"),
    ),
    "dead relu": (of_w(lambda w, x: (x + w).relu(), -50.0), ("no_gradient", "w", "ReLU")),
    "saturated": (of_w(lambda w, x: w.tanh() * x, 20.0), ("no_gradient", "w", "tanh is saturated")),
    "rounded": (of_w(lambda w, x: (w * x).round()), ("no_gradient", "w", "step function")),
    "softmax of one": (of_w(lambda w, x: w.softmax(0) * x), ("no_gradient", "w", "single")),
    "times zero": (of_w(lambda w, x: 0 * w * x), ("no_gradient", "w", "multiplied by zeros")),
    "infinite raw value": (of_w(lambda w, x: w.tanh() * x, torch.inf), ("non_finite", "w", "inf")),
    "infinite gradient": (of_w(lambda w, x: w.sqrt() * x, 0.0), ("non_finite", "w", "of sqrt")),
    "NaN output": (of_w(lambda w, x: w.log() * x, -1.0), ("non_finite", "output", "NaN")),
    "NaN from a layer": (
        lambda: nn.Sequential(linear(), Model(lambda m, x: x.log()), linear()),
        ("non_finite", "1", "first module"),
    ),
    "NaN buffer": (
        lambda: Model(lambda m, x: x, mean=nn.Buffer(torch.tensor(torch.nan))),
        ("non_finite", "mean", "nan"),
    ),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_named_with_its_cause(name):
    make, (code, subject, words) = FAULTY[name]
    model, x = make(), batch()
    before = repr(snapshot(model, [x]))  # as text, where NaN equals NaN
    report = tb.audit(model, x)
    assert found(report) == [(code, subject)]
    assert words in report.findings[0].message + report.findings[0].fix
    assert repr(snapshot(model, [x])) == before


@pytest.mark.parametrize("make", [cached_transform, derived_in_init])
def test_a_cache_is_found_after_its_graph_was_freed(make):
    model = make()
    optimizer = torch.optim.SGD(model.parameters())
    model(batch()).sum().backward()
    optimizer.step()
    assert [finding.code for finding in tb.audit(model, batch()).findings] == ["cached_value"]


def test_a_cache_filled_without_a_graph_is_found():
    model = cached_transform()
    with torch.no_grad():
        model(batch())
    assert found(tb.audit(model, batch())) == [("cached_value", "w")]


def test_the_audit_does_not_fill_a_cache():
    model = cached_transform()
    tb.audit(model, batch())
    model.w.data.fill_(0)
    assert model(torch.ones(1)).item() == 0


def test_a_network_of_zeros_is_found():
    model = zeroed(nn.Sequential(linear(), nn.Tanh(), linear()))
    subjects = [subject for _, subject in found(tb.audit(model, batch()))]
    assert subjects == ["0.bias", "0.weight", "2.weight"]


def test_nan_in_the_input_is_blamed_on_the_input():
    assert found(tb.audit(linear(), batch().log())) == [("non_finite", "inputs[0]")]


def test_keyword_inputs_are_passed_and_left_unchanged():
    x, mask = sequences(), torch.zeros(3, 5, dtype=torch.bool)
    layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    assert tb.audit(layer, src=x, src_key_padding_mask=mask).ok
    model, x = nn.Sequential(nn.ReLU(inplace=True), linear()), torch.eye(4) - 0.5
    assert tb.audit(model, input=x).ok and x.min() == -0.5
    assert found(tb.audit(linear(), input=x.log())) == [("non_finite", "keywords['input']")]


def test_the_loss_decides_what_learns():
    model = Model(lambda m, x: (m.a(x), m.b(x)), a=linear(), b=nn.Linear(4, 4, bias=False))
    assert tb.audit(model, batch(), loss=lambda out: F.mse_loss(*out)).ok
    report = tb.audit(model, batch(), loss=lambda out: F.mse_loss(out[0], out[1].detach()))
    assert found(report) == [("no_gradient", "b.weight")]
    report = tb.audit(model, batch(), loss=lambda out: (out[0] + out[1]).log().mean())
    assert found(report) == [("non_finite", "loss")]


@pytest.mark.parametrize("wrap", [lambda critic: critic, lambda critic: lambda out: critic(out)])
def test_a_network_inside_the_loss_is_neither_accused_nor_changed(wrap):
    critic = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 1), nn.Tanh())
    model, x = nn.Linear(4, 4, bias=False), batch()
    before = snapshot(critic, [])
    assert tb.audit(model, x, loss=wrap(critic)).ok
    assert snapshot(critic, []) == before


@pytest.mark.filterwarnings("ignore:optimizer contains a parameter group with duplicate")
def test_a_parameter_that_is_listed_twice():
    model = tied()
    optimizer = torch.optim.SGD([*model[0].parameters(), *model[1].parameters()], lr=1)
    report = tb.audit(model, tokens(), optimizer=optimizer)
    assert found(report) == [("duplicate_parameter", "0.weight")]
    before, model[0].weight.grad = model[0].weight.detach().clone(), torch.ones(10, 4)
    optimizer.step()
    torch.testing.assert_close(model[0].weight, before - 2)


@pytest.mark.parametrize("kind", [torch.optim.Adam, torch.optim.RMSprop, torch.optim.Adagrad])
@pytest.mark.parametrize(("width", "listing"), [(3, "parameters"), (4, "named_parameters")])
def test_state_that_was_loaded_onto_other_parameters(kind, width, listing):
    model = nn.Sequential(nn.Linear(4, width, False), nn.Linear(width, 4, False))
    saved = kind(getattr(model, listing)())
    model(batch()).sum().backward()
    saved.step()
    for step, subjects in [(1, []), (-1, ["0.weight", "1.weight"])]:
        resumed = kind(list(getattr(model, listing)())[::step])
        resumed.load_state_dict(saved.state_dict())
        report = tb.audit(model, batch(), optimizer=resumed)
        assert found(report) == [("misplaced_state", subject) for subject in subjects]


@pytest.mark.parametrize("rate", [1e-4, 1e-2])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.Adamax])
def test_a_lost_step_is_reported_for_just_the_parameters_that_training_leaves(kind, dtype, rate):
    model, x = nn.Sequential(nn.Linear(4, 32, False), nn.LayerNorm(32)).to(dtype), batch().to(dtype)
    optimizer, before = kind(model.parameters(), rate), copy.deepcopy(model.state_dict())
    report = tb.audit(model, x, optimizer=optimizer, loss=lambda out: out.exp().mean())
    for _ in range(20):
        optimizer.zero_grad()
        model(x).exp().mean().backward()
        optimizer.step()
    unmoved = [name for name, p in model.named_parameters() if torch.equal(p, before[name])]
    assert found(report) == [("step_lost", name) for name in unmoved]
    assert bool(unmoved) == bool(report.notes) == (dtype == torch.bfloat16 and rate == 1e-4)


def test_a_warm_up_is_no_lost_step_and_sgd_is_judged_by_its_loss():
    model = nn.LayerNorm(4)
    optimizer = torch.optim.AdamW(model.parameters())
    torch.optim.lr_scheduler.LinearLR(optimizer, start_factor=1e-8)
    assert tb.audit(model, batch(), optimizer=optimizer).ok
    optimizer = torch.optim.SGD(model.bfloat16().parameters(), lr=1e-4)
    report = tb.audit(model, batch().bfloat16(), optimizer=optimizer, loss=torch.sum)
    assert report.notes == ("the step is lost in rounding for most elements of `weight`.",)


@pytest.mark.parametrize(
    ("function", "values", "portion"),
    [
        (lambda w, x: w.tanh() * x, [8.5], "its only element"),
        (lambda w, x: w.exp() * x, [-18.0, 0.0, 1.0, 0.0], "1 of its 4"),
        (lambda w, x: w.clamp(-20, 2).exp() * x, [-18.0], "its only element"),
        (lambda w, x: (x + w).sigmoid(), [-20.0], "24 of its 24"),
        (lambda w, x: w.tanh() * x, [3.0], None),
        (lambda w, x: (6 * w * x).tanh(), [1.0], None),  # only some activations are flat
    ],
)
def test_saturation_is_a_note(function, values, portion):
    report = tb.audit(of_w(function, *values)(), batch())
    assert report.ok and len(report.notes) == bool(portion)
    assert all("`w` is saturated" in note and portion in note for note in report.notes)


def test_a_target_network_is_outside_the_step():
    def forward(m, x):
        with torch.no_grad():
            goal = m.target(x)
        return m.online(x) - goal

    online = nn.Sequential(linear(), nn.Tanh(), linear())
    policy = Model(forward, online=online, target=tb.clone(online))
    report = tb.audit(policy, batch(), optimizer=torch.optim.Adam(online.parameters()))
    assert report.ok and "`target.*` (all 4)" in report.notes[0]
    report = tb.audit(policy, batch(), optimizer=torch.optim.Adam(policy.parameters()))
    assert len(report.findings) == 4 and repr(report).count("target") == 1
    wrong = torch.optim.Adam(policy.target.parameters())
    assert len(tb.audit(policy, batch(), optimizer=wrong).findings) == 8


def test_bad_arguments():
    with pytest.raises(TypeError, match="as loss, found Tensor"):
        tb.audit(linear(), batch(), loss=torch.ones(()))
    with pytest.raises(TypeError, match="loss to return a tensor, found float"):
        tb.audit(linear(), batch(), loss=lambda out: out.sum().item())
    with pytest.raises(TypeError, match="Pass it by name"):
        tb.audit(linear(), batch(), optimiser=torch.optim.SGD(linear().parameters()))
    with pytest.raises(TypeError, match="nn.Module, found OrderedDict"):
        tb.audit(linear().state_dict())
    with pytest.raises(TypeError, match="optimizer"):
        tb.audit(linear(), batch(), optimizer=linear().parameters())
    with pytest.raises(TypeError, match="Pass it by name"):
        tb.audit(linear(), batch(), torch.optim.SGD(linear().parameters()))
    with pytest.raises(TypeError, match="return a tensor"):
        tb.audit(Model(lambda m, x: m.a(x).sum().item(), a=linear()), batch())
    with pytest.raises(ValueError, match="meta"):
        tb.audit(linear().to("meta"), batch())
