"""Healthy models of many kinds. Each takes a batch of shape [3, 4]."""

import functools
import types
import warnings
import weakref

import torch
from torch import nn
from torch.nn.utils import parametrizations


class Net(nn.Module):
    """A module put together on the spot. It runs `function(self, x)`."""

    def __init__(self, function=None, buffers=None, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)
        for name, value in (buffers or {}).items():
            self.register_buffer(name, value)

    def forward(self, x):
        return self.function(self, x)


class Counting(nn.Linear):
    """Keeps a count, and a tensor, as extra state."""

    def __init__(self):
        super().__init__(4, 4)
        self.notes = {"calls": 0, "scale": torch.rand(4), "best": float("nan")}

    def forward(self, x):
        self.notes["calls"] += 1
        return super().forward(x) * self.notes["scale"]

    def get_extra_state(self):
        return self.notes

    def set_extra_state(self, state):
        self.notes = state


def convolutional():
    return nn.Sequential(nn.Unflatten(1, (1, 2, 2)), nn.Conv2d(1, 3, 2), nn.BatchNorm2d(3))


def channels_last():
    layers = nn.Unflatten(1, (2, 2, 1)), nn.Conv2d(2, 3, (2, 1))
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def recurrent():
    return Net(lambda m, x: m.rnn(x)[0], rnn=nn.LSTM(4, 3, 2, bidirectional=True))


def recurrent_parametrized():
    rnn = parametrizations.weight_norm(nn.GRU(4, 3), "weight_hh_l0")
    return Net(lambda m, x: m.rnn(x)[0], rnn=rnn)


def transformer():
    return Net(lambda m, x: m.t(x, x), t=nn.Transformer(4, 2, 1, 1, 8, 0.0, batch_first=True))


def tied():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    model[1].weight = model[0].weight
    return model


def tied_by_transpose():
    model = nn.Sequential(nn.Linear(4, 2), nn.Linear(2, 4))
    model[1].weight = nn.Parameter(model[0].weight.t())
    return model


def overlapping_slices():
    flat = torch.randn(7)
    return Net(lambda m, x: x * m.a + m.b, a=nn.Parameter(flat[:4]), b=nn.Parameter(flat[3:]))


def interleaved():
    flat = torch.randn(8)
    return Net(lambda m, x: x * m.a + m.b, a=nn.Parameter(flat[::2]), b=nn.Parameter(flat[1::2]))


def stored_view():
    weight = nn.Parameter(torch.randn(4, 4))
    return Net(lambda m, x: x @ m.transposed, weight=weight, transposed=weight.t())


def repeated_layer():
    return nn.Sequential(*[nn.Linear(4, 4)] * 3)


def parametrized():
    layers = [parametrizations.orthogonal, parametrizations.weight_norm]
    layers.append(parametrizations.spectral_norm)
    return nn.Sequential(*(wrap(nn.Linear(4, 4)) for wrap in layers))


def old_norms():
    with warnings.catch_warnings(action="ignore"):
        wraps = nn.utils.weight_norm, nn.utils.spectral_norm
        return nn.Sequential(*(wrap(nn.Linear(4, 4)) for wrap in wraps))


def stored_activation():
    def run(m, x):
        m.kept = {"input": x, "hidden": [m.layer(x)]}
        return m.kept["hidden"][0].relu()

    return Net(run, layer=nn.Linear(4, 4))


def odd_buffers():
    buffers = {
        "mask": torch.full((4, 4), -torch.inf).triu(1),
        "unknown": torch.tensor([torch.nan, 1.0]),
        "positions": torch.arange(4).expand(3, 4),
        "expanded": torch.rand(4).expand(3, 4),
        "flags": torch.rand(4) > 0.5,
        "empty": torch.zeros(0, 3),
        "absent": None,
        "graph": torch.eye(4).to_sparse() * torch.rand(()),
        "float8": torch.rand(4).to(torch.float8_e4m3fn),
    }
    model = Net(lambda m, x: m.layer(x) * m.noise, buffers, layer=nn.Linear(4, 4, bias=False))
    model.register_buffer("noise", torch.rand(4), persistent=False)
    return model


def mixed_dtypes():
    dtypes = torch.float64, torch.float16, torch.bfloat16, torch.complex64
    scales = nn.ParameterList(torch.randn(4, dtype=dtype) for dtype in dtypes)
    return Net(lambda m, x: sum(x * scale for scale in m.scales).abs(), scales=scales)


def lazy():
    return nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())


def closures():
    model = Net(lambda m, x: m.a(m.b(m.c(m.d(m.e(x))))), layer=nn.Linear(4, 4))
    hidden = nn.Linear(4, 4)
    model.a = lambda x: model.layer(x) + hidden(x)
    model.b = lambda x, layer=model.layer: layer(x)
    model.c = functools.partial(nn.functional.linear, weight=model.layer.weight)
    model.d = model.layer.bias.add
    model.e = types.MethodType(lambda self, x: model.layer(x) + self.layer(x), model)
    model.register_forward_hook(lambda module, inputs, output: output + model.layer.bias)
    return model


def weak_parent():
    child = Net(lambda m, x: m.parent().layer(x) + m.proxy.layer(x))
    model = Net(lambda m, x: m.child(x), layer=nn.Linear(4, 4), child=child)
    vars(child).update(parent=weakref.ref(model), proxy=weakref.proxy(model))
    return model


def compiled():
    return torch.compile(parametrizations.weight_norm(nn.Linear(4, 4)), backend="eager")


def scripted():
    with warnings.catch_warnings(action="ignore"):
        return torch.jit.script(nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4)))


def traced_by_fx():
    return torch.fx.symbolic_trace(nn.Sequential(nn.Linear(4, 4), nn.ReLU()))


ZOO = [
    convolutional,
    channels_last,
    recurrent,
    recurrent_parametrized,
    transformer,
    tied,
    tied_by_transpose,
    overlapping_slices,
    interleaved,
    stored_view,
    repeated_layer,
    parametrized,
    old_norms,
    stored_activation,
    odd_buffers,
    mixed_dtypes,
    lazy,
    Counting,
    closures,
    weak_parent,
    compiled,
    *([scripted] if hasattr(torch.jit, "script") else []),  # which torch 2.16 lacks
    traced_by_fx,
]
BATCH = torch.linspace(-1, 2, 12).view(3, 4).sin()


def used(build, seed=0):
    """A model that has run once, so that its statistics, caches and lazy shapes are filled in."""
    torch.manual_seed(seed)
    model = build()
    model(BATCH + seed)
    return model


def values(model):
    """A dense copy of every parameter and buffer, under each of its names."""
    named = [*model.named_parameters(remove_duplicate=False)]
    named += model.named_buffers(remove_duplicate=False)
    dense = {name: tensor.detach().to_dense().clone() for name, tensor in named}
    return {k: v.float() if v.dtype == torch.float8_e4m3fn else v for k, v in dense.items()}


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
