"""The checkpoints and recordings that users stored with release 0.1.0 open whole.

Commit c0ad27d wrote `run.pt` and the recordings, and commit 799b97a wrote the other files.
"""

import shutil
from pathlib import Path

import pytest
import torch
from torch import nn

import torchbook as tb

DATA = Path(__file__).parent / "data" / "checkpoints"
STATE = {
    "weight": torch.arange(6.0).reshape(2, 3).t() / 7,
    "half": torch.tensor([float("inf"), -0.0, 1.5], dtype=torch.bfloat16),
    "größe": torch.tensor(2**62),
    "mask": torch.tensor([True, False]),
    "empty": torch.zeros(0, 2, dtype=torch.float64),
}
CHECKPOINTS = [f"{by}.{kind}" for by in ("python", "cpp") for kind in ("pt", "safetensors", "json")]
X = torch.linspace(-2, 2, 8).view(4, 2)


def network(approximate="tanh"):
    """The model of the recordings, and of `run.pt` before its two steps."""
    model = nn.Sequential(nn.Linear(2, 3), nn.GELU(approximate), nn.Linear(3, 1))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.copy_(torch.linspace(-1, 2, parameter.numel()).view_as(parameter))
    return model


def trained(steps):
    model = network()
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for _ in range(steps):
        optimizer.zero_grad()
        model(X).square().sum().backward()
        optimizer.step()
    return model.state_dict()


def assert_is_the_state(state):
    torch.testing.assert_close(dict(state), STATE, rtol=0, atol=0)
    assert state["half"][1].signbit()


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_loads_in_python(name):
    assert_is_the_state(tb.load_state(DATA / name))


def test_the_checkpoints_load_in_cpp(workbook):
    shutil.copytree(DATA, workbook, dirs_exist_ok=True)
    copy = 'torchbook::save_state(torchbook::load_state("{0}"), "{0}.pt");'
    tb.cpp.run("\n".join(map(copy.format, CHECKPOINTS)))
    for name in CHECKPOINTS:
        assert_is_the_state(torch.load(f"{name}.pt"))


def test_a_pickled_model_finds_its_classes():
    model = torch.load(DATA / "whole_model.pt", weights_only=False)
    assert [model["scale"]().item(), model["mix"]().item()] == pytest.approx([2, 0.5])
    model["scale"].set_data(torch.tensor([3.0]))
    assert model["scale"]().item() == pytest.approx(3)


def test_a_run_that_cpp_saved_goes_on(workbook):
    shutil.copy(DATA / "run.pt", workbook)
    torch.testing.assert_close(tb.load_state("run.pt"), trained(2))
    source = """
    using namespace torch::nn;
    Sequential net(Linear(2, 3), GELU(GELUOptions().approximate("tanh")), Linear(3, 1));
    torch::optim::AdamW optimizer(net->parameters());
    torchbook::Checkpoint run("run.pt");
    run.restore("model", *net);
    run.restore("optimizer", optimizer);
    net->forward(x).square().sum().backward();
    optimizer.step();
    auto state = torchbook::state_dict(*net);
    std::cout << run.get<int64_t>("progress.epoch") << " "
              << run.get<double>("progress.loss") << " "
              << run.get<bool>("progress.done") << " " << run.get<std::string>("name") << " "
              << run.get<torch::Tensor>("order").equal(torch::arange(3));"""
    result = tb.cpp.run(source, {"x": X}, ["state"])
    assert result.stdout == "2 0.25 0 größe 1"
    torch.testing.assert_close(result.tensors["state"], trained(3))


@pytest.mark.parametrize("by", ["python", "cpp"])
def test_a_recording_is_compared_with_a_new_one(by):
    stored = tb.load_state(DATA / f"recording_{by}.safetensors")
    assert tb.compare_activations(stored, tb.activations(network(), X)).ok
    [finding] = tb.compare_activations(stored, tb.activations(network("none"), X)).findings
    assert finding.subject == "2" and "approximate=tanh" in finding.message
