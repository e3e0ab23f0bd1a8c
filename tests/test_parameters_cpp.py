"""The C++ parameters, with the Python ones as the oracle."""

import contextlib
import math
from pathlib import Path

import pytest
import torch

import torchbook as tb

NonNegative, Tanh = tb.NonNegativeParameter, tb.TanhParameter
UNIT = torch.cat([torch.linspace(0, 1, 101), torch.tensor([1e-9, 1 - 1e-5])]).double()
SUFFIXES = [".pt", ".safetensors", ".json"]


def pair(scale, rho):
    return torch.nn.ModuleDict({"scale": NonNegative([scale]), "rho": Tanh([rho])})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parameters")
    for suffix in SUFFIXES:
        tb.save_state(pair(0.3, 1.0), folder / f"python{suffix}")
    return folder


@pytest.fixture(scope="module")
def result(folder):
    source = Path(__file__).with_name("parameters_cases.cpp").read_text()
    with contextlib.chdir(folder):
        return tb.cpp.run(source, inputs={"unit": UNIT}, outputs=["table", "trained"])


@pytest.fixture(scope="module")
def said(result):
    return dict(line.split(": ", 1) for line in result.stdout.splitlines())


def row(module):
    module().sum().backward()
    (raw,) = module.parameters()
    return torch.stack([raw, module(), raw.grad]).detach().double()


def refusal(call, *args):
    with pytest.raises(ValueError) as caught:
        call(*args)
    return str(caught.value)


def test_raw_values_values_and_gradients_are_identical(result):
    modules = []
    for dtype in [torch.float16, torch.bfloat16, torch.float32, torch.float64]:
        positive, bounded = (UNIT**8 * 65504).to(dtype), (2 * UNIT - 1).to(dtype)
        shifted = NonNegative(torch.ones_like(positive), delta=0.5)
        shifted.set_data(UNIT)
        modules += [NonNegative(positive), NonNegative(positive, delta=0), shifted, Tanh(bounded)]
        modules += [NonNegative(UNIT).to(dtype), Tanh(2 * UNIT - 1).to(dtype)]
    expected = torch.stack([row(module) for module in modules])
    assert expected.isfinite().all()
    torch.testing.assert_close(result.tensors["table"], expected, rtol=0, atol=0)


def test_every_boundary_trains_in_every_dtype(result):
    assert result.tensors["trained"].tolist() == pytest.approx([0.5] * 12, abs=0.05)


@pytest.mark.parametrize("kind", [NonNegative, Tanh])
def test_keys_defaults_and_errors_are_pythons(said, kind):
    name, module = kind.__name__, kind(torch.zeros(2))
    assert [said[f"{name} key"]] == list(module.state_dict())
    assert float(said[f"{name} default"]) == pytest.approx(kind()().item(), rel=1e-5, abs=0)
    assert said[f"{name} integers"] == "float"
    assert said[f"{name} range"] == refusal(module.set_data, torch.tensor([0.25, -1.5]))
    assert said[f"{name} nan"] == refusal(kind, math.nan)
    assert said[f"{name} shape"] == refusal(module.set_data, torch.zeros(1))
    assert said["bad delta"] == refusal(NonNegative, None, True, -0.5)


@pytest.mark.parametrize("kind", ["NonNegativeParameter", "TanhParameter"])
@pytest.mark.parametrize(
    "case",
    [
        "trains after set_data",
        "undefined",
        "unchanged by refusals",
        "owns its data",
        "clone",
        "frozen clone",
    ],
)
def test_behaviour(said, kind, case):
    assert said[f"{kind} {case}"] == "true"


def test_clone_and_to_work_through_a_parent(said):
    assert said["nested clone"] == said["nested to"] == "true"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_trip_through_cpp_and_back(result, folder, suffix):
    model = pair(0.0, 0.0)
    model.load_state_dict(tb.load_state(folder / f"cpp{suffix}"))
    torch.testing.assert_close(model.state_dict(), pair(0.6, -1.0).state_dict())


def test_a_trip_through_libtorchs_own_archive(said):
    assert said["archive"] == "true"
