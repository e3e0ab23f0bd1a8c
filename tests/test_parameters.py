import copy
import math
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.func import functional_call

import torchbook as tb

NonNegative, Tanh = tb.NonNegativeParameter, tb.TanhParameter
DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
EDGES = [(NonNegative, 0.0), (Tanh, 1.0), (Tanh, -1.0)]
both = pytest.mark.parametrize("kind", [NonNegative, Tanh])
quick = settings(max_examples=60)


def raw(module):
    (parameter,) = module.parameters()
    return parameter


def fit(module, target, optimizer, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        (module().float() - target).square().sum().backward()
        optimizer.step()


def test_defaults_and_keys():
    assert tb.NonegativeParameter is NonNegative
    assert list(NonNegative().state_dict()) == ["log_data"]
    assert list(Tanh().state_dict()) == ["data_inv"]
    assert NonNegative()().tolist() == pytest.approx([1e-8], rel=1e-5, abs=0)
    assert Tanh()().tolist() == [0.0]


def test_di_engine_state_means_the_same_values():
    values = torch.tensor([0.0, 0.25, 0.9])
    for module, key, stored, read in [
        (NonNegative(values), "log_data", torch.log(values + 1e-8), torch.exp),
        (Tanh(values), "data_inv", torch.atanh(values), torch.tanh),
    ]:
        torch.testing.assert_close(module.state_dict()[key], stored)
        module.load_state_dict({key: -stored})
        assert torch.equal(module(), read(-stored))


@both
def test_an_earlier_optimizer_goes_on_training(kind):
    module = kind(torch.tensor([0.1, 0.2]))
    parameter, optimizer = raw(module), torch.optim.SGD(module.parameters(), lr=0.5)
    module.set_data(torch.tensor([0.8, 0.9]))
    assert raw(module) is parameter
    torch.testing.assert_close(module(), torch.tensor([0.8, 0.9]))
    fit(module, 0.5, optimizer, 60)
    torch.testing.assert_close(module(), torch.full((2,), 0.5))


@pytest.mark.parametrize("dtype", DTYPES)
def test_set_data_honours_delta(dtype):
    module = NonNegative(torch.ones(2, dtype=dtype), delta=0.5)
    module.set_data(torch.tensor([0.0, 2.0]))
    torch.testing.assert_close(module(), torch.tensor([0.5, 2.5], dtype=dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind, edge", EDGES)
@pytest.mark.parametrize("route", ["constructor", "set_data", "to"])
def test_a_boundary_value_is_finite_and_trains(kind, edge, dtype, route):
    if route == "to":
        module = kind(torch.tensor([edge])).to(dtype)
    else:
        module = kind(torch.tensor([edge if route == "constructor" else 0.5], dtype=dtype))
        if route == "set_data":
            module.set_data(torch.tensor([edge]))
    assert raw(module).dtype == module().dtype == dtype
    assert raw(module).isfinite().all()
    assert module().item() == pytest.approx(edge, abs=max(torch.finfo(dtype).eps, 1e-6))
    eps = 1e-4 if dtype == torch.float16 else 1e-8  # Adam's own 1e-8 vanishes in float16
    optimizer = torch.optim.Adam(module.parameters(), lr=0.1, betas=(0.5, 0.9), eps=eps)
    fit(module, 0.5, optimizer, 250)
    assert module().item() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("dtype", DTYPES)
def test_zero_with_no_delta_is_stored_as_with_the_default(dtype):
    zero = torch.zeros(1, dtype=dtype)
    assert torch.equal(raw(NonNegative(zero, delta=0)), raw(NonNegative(zero)))


def test_a_value_that_rounds_onto_the_boundary_keeps_a_gradient():
    for kind, value in [(Tanh, 0.99999), (NonNegative, 2e-9)]:
        module = kind(torch.zeros(1, dtype=torch.float16))
        module.set_data(torch.tensor([value]))
        module().backward()
        assert raw(module).grad.item() > 0


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_largest_value_comes_back_finite(dtype):
    largest = torch.finfo(dtype).max
    assert largest / 2 < NonNegative(torch.tensor([largest], dtype=dtype))().item() <= largest


@pytest.mark.parametrize(
    "kind, bad, text",
    [
        (NonNegative, -0.5, r"-0.5 at index \[1\]"),
        (NonNegative, -1e-12, "-1e-12"),
        (NonNegative, math.inf, "found inf"),
        (NonNegative, math.nan, "found nan"),
        (Tanh, 1.5, "found 1.5"),
        (Tanh, -1.0000001, "found -1.0000001"),
        (Tanh, math.nan, "found nan"),
    ],
)
def test_a_value_out_of_range_is_named_and_nothing_changes(kind, bad, text):
    with pytest.raises(ValueError, match=text):
        kind(torch.tensor([0.5, bad]))
    module = kind(torch.tensor([0.1, 0.2]))
    before = module()
    with pytest.raises(ValueError, match=f"{kind.__name__}.*{text}"):
        module.set_data(torch.tensor([0.5, bad]))
    assert torch.equal(module(), before)


def test_a_value_too_large_for_the_dtype_is_refused():
    with pytest.raises(ValueError, match="to 65504, found 100000"):
        NonNegative(torch.ones(1).half()).set_data(torch.tensor([1e5]))


@both
@pytest.mark.parametrize("shape", [(), (1,), (1, 3), (4,)])
def test_set_data_does_not_broadcast(kind, shape):
    module = kind(torch.full((3,), 0.5))
    with pytest.raises(ValueError, match=r"shape \[3\], found"):
        module.set_data(torch.zeros(shape))
    torch.testing.assert_close(module(), torch.full((3,), 0.5))


@pytest.mark.parametrize("delta", [-1e-8, math.nan, math.inf])
def test_a_bad_delta_is_refused(delta):
    with pytest.raises(ValueError, match="delta"):
        NonNegative(delta=delta)


@both
def test_kinds_of_input(kind):
    assert kind(0.5)().shape == ()
    assert kind(torch.tensor([0, 1]))().dtype == torch.float32
    assert kind(np.array([0.5]))().dtype == torch.float64
    assert kind(torch.zeros(0, 2))().shape == (0, 2)
    module = kind(torch.zeros(1, dtype=torch.float64))
    module.set_data([0.1])
    assert torch.equal(raw(module), raw(kind(torch.tensor([0.1], dtype=torch.float64))))
    for bad in ["one", torch.ones(1, dtype=torch.complex64), torch.ones(1).to(torch.float8_e5m2)]:
        with pytest.raises(TypeError, match=kind.__name__):
            kind(bad)
    with torch.device("meta"):
        assert kind()().is_meta


@both
def test_the_input_is_neither_aliased_nor_linked(kind):
    source = torch.tensor([0.5], dtype=torch.float64, requires_grad=True)
    module = kind(source)
    module.set_data(source)
    assert tb.relation(raw(module), source) == "separate"
    module().backward()
    assert source.grad is None and source.item() == 0.5


@both
def test_frozen_stays_frozen(kind):
    module = kind(requires_grad=False)
    module.set_data(torch.tensor([0.5]))
    assert not copy.deepcopy(module).half()().requires_grad


@both
def test_copies_are_independent_even_after_a_forward(kind):
    module = kind(torch.tensor([0.5]))
    module().backward()
    for other in [copy.deepcopy(module), pickle.loads(pickle.dumps(module))]:
        assert torch.equal(other(), module())
        other.set_data(torch.tensor([0.25]))
        assert module().item() == pytest.approx(0.5)


@pytest.mark.parametrize("kind, edge", EDGES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_to_converts_inner_values_as_for_any_parameter(kind, edge, dtype):
    model = nn.Sequential(kind(torch.tensor([0.3, 0.7, edge])))
    parameter, expected = raw(model), raw(model).detach().to(dtype)
    assert raw(model.to(dtype)) is parameter
    assert torch.equal(parameter[:2], expected[:2])


@both
def test_compiled_in_one_graph_and_sees_set_data(kind):
    module = kind(torch.tensor([0.5]))
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    for value in [0.5, 0.25]:
        compiled.set_data(torch.tensor([value]))
        assert compiled().item() == pytest.approx(value)
        gradients = [torch.autograd.grad(call(), raw(module)) for call in (compiled, module)]
        torch.testing.assert_close(*gradients)


@both
def test_gradcheck(kind):
    module = kind(torch.tensor([0.0, 0.3, 0.99, 1.0], dtype=torch.float64))
    (key,) = module.state_dict()
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda value: functional_call(module, {key: value}), raw(module))


@quick
@given(st.floats(1e-4, 6e4), st.sampled_from(DTYPES), st.sampled_from([0, 1e-8, 0.5]))
def test_exp_undoes_the_inverse(value, dtype, delta):
    data = torch.tensor([value], dtype=dtype)
    expected = data.item() + delta
    # Rounding the logarithm by a share eps changes the value by a share eps * |logarithm|.
    tolerance = torch.finfo(dtype).eps * (1 + abs(math.log(expected)))
    assert NonNegative(data, delta=delta)().item() == pytest.approx(expected, rel=tolerance, abs=0)


@quick
@given(st.floats(-1, 1), st.sampled_from(DTYPES))
def test_tanh_undoes_the_inverse(value, dtype):
    data = torch.tensor([value], dtype=dtype)
    result = Tanh(data)().item()
    tolerance = max(torch.finfo(dtype).eps, 1e-6 * (abs(data.item()) == 1))
    assert abs(result) < 1 and result == pytest.approx(data.item(), abs=tolerance)


def test_the_inverse_holds_at_the_extremes_that_break_a_naive_one():
    module = NonNegative(torch.tensor([1e-8, 89.0, 1e-30, 1e30]), delta=0)
    assert raw(module)[0].item() == pytest.approx(-18.421, abs=1e-3)
    assert module().tolist() == pytest.approx([1e-8, 89.0, 1e-30, 1e30], rel=1e-5, abs=0)


@pytest.mark.parametrize("suffix", [".pt", ".safetensors", ".json"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_trip_through_a_checkpoint(tmp_path, suffix, dtype):
    def pair(*values):
        data = torch.tensor(values, dtype=dtype)
        return nn.ModuleDict({"scale": NonNegative(data), "rho": Tanh(data)})

    saved, loaded = pair(0.0, 0.3, 1.0), pair(0.5, 0.5, 0.5)
    tb.save_state(saved, tmp_path / f"state{suffix}")
    loaded.load_state_dict(tb.load_state(tmp_path / f"state{suffix}"))
    assert all(torch.equal(loaded[name](), saved[name]()) for name in saved)
