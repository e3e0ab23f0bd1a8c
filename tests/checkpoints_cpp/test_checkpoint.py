"""torchbook::Checkpoint, against Python runs that were never stopped. One program does all."""

import argparse
import collections
import contextlib
import itertools
import json
import pathlib

import numpy as np
import pytest
import torch
from checkpoints.python_states import assert_same
from checkpoints.samples import Network, repeating, training_checkpoint

import torchbook as tb

OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "dampening": 0.1, "weight_decay": 0.1}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    ("Adam", {"betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1, "amsgrad": True}),
    ("AdamW", {"weight_decay": 0.2}),
    ("AdamW", {"fused": True}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.8, "momentum": 0.5, "centered": True, "weight_decay": 0.1}),
    ("Adagrad", {"lr_decay": 0.1, "initial_accumulator_value": 0.5, "eps": 1e-3}),
]
RUNS = list(itertools.product(OPTIMIZERS, ["resume", "afresh"]))
SAVES = [{}, {"pickle_protocol": 4}, {"_use_new_zipfile_serialization": False}]


def start(kind, options, split=2):
    torch.manual_seed(0)
    sizes = [(2, 3), (3, 1), (2, 1)]
    model = torch.nn.ModuleList(torch.nn.Linear(*size) for size in sizes).double()
    parameters = list(model.parameters())
    groups = [{"params": parameters[:split]}, {"params": parameters[split:], "lr": 0.02}]
    optimizer = getattr(torch.optim, kind)(groups, lr=0.01, **options)
    torch.optim.lr_scheduler.StepLR(optimizer, 100)
    return model, optimizer


def train(model, optimizer, steps):
    """The last layer gets its first gradient, and so its first state, in C++."""
    for step in steps:
        optimizer.zero_grad()
        x = torch.rand(4, 2, dtype=torch.float64)
        y = model[1](model[0](x).tanh())
        (y + model[2](x) if step > 3 else y).square().sum().backward()
        optimizer.step()


def stopped(kind, split=2, reverse=False, **options):
    model, optimizer = start(kind, options, split)
    train(model, optimizer, range(3))
    states = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    if reverse:
        states["optimizer"]["param_groups"][0]["params"].reverse()
    return states | {"rng": torch.get_rng_state(), "step": 3}


def crowded():
    base = torch.arange(6.0)
    return training_checkpoint() | {
        "views": [base, base[2:].view(2, 2).t(), torch.eye(2).to_sparse(), torch.empty(0)],
        "counts": collections.defaultdict(list, {True: [None, -0.0, "größe"]}),
        "whole": Network(),
    }


def plain():
    state = torch.nn.ModuleDict({"fc": torch.nn.Linear(1, 1)}).state_dict()
    state["fc.weight"].fill_(2)
    entries = {"model": state, "best": state, "name": "größe", "rates": (1, 0.1), "done": False}
    return entries | {"big": -(2**40), "huge": 2**70, "milestones": collections.Counter([2])}


def attention(named=False, order="qk"):
    """Two layers of one shape, which resume.cpp registers in the other order."""
    model = torch.nn.ModuleDict({name: torch.nn.Linear(2, 2) for name in "qk"})
    listed = torch.nn.ModuleDict({name: model[name] for name in order})
    optimizer = torch.optim.Adam(listed.named_parameters() if named else listed.parameters())
    model.k(model.q(torch.ones(2))).sum().backward()
    optimizer.step()
    return {"model": model.state_dict(), "optimizer": optimizer.state_dict()}


def complex_run():
    weight = torch.ones(2, dtype=torch.complex64, requires_grad=True)
    return {"optimizer": torch.optim.Adam([weight]).state_dict()}


def from_numpy():
    """A schedule that is written with NumPy makes the optimizer's own rate a NumPy scalar."""
    model, optimizer = start("AdamW", {})
    torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: np.cos(epoch + 1))
    numbers = [np.float32(0.1), np.float16(-3), np.int64(-(2**40)), np.uint8(200), np.True_]
    return {"optimizer": optimizer.state_dict(), "numbers": numbers}


class Outer:
    class Inner:
        pass


MISTAKES = {
    "has no 'momentum', which SGD needs": (lambda: stopped("Adam"), "resume", "SGD"),
    "has no 'amsgrad', which Adam needs": (lambda: stopped("RAdam"), "resume", "Adam"),
    "decoupled_weight_decay' is not as in Adam. Use AdamW": (
        lambda: stopped("AdamW"),
        "resume",
        "Adam",
    ),
    "param_groups.0.maximize' is True": (lambda: stopped("SGD", maximize=True), "resume", "SGD"),
    "has 3 parameters, and the optimizer has 2": (lambda: stopped("Adam", 3), "resume", "Adam"),
    "state.1.exp_avg' has the shape [3], and": (
        lambda: stopped("Adam", reverse=True),
        "resume",
        "Adam",
    ),
    "expected an SGD, Adam": (lambda: stopped("Adam"), "resume", "LBFGS"),
    "'odd' cannot be written back": (lambda: {"a": 1, "odd": [Outer.Inner]}, "copy", ""),
    "expected a dict from torch.save, found list": (lambda: [1], "copy", ""),
    "to 2147483647, found 0.1": (plain, "integer", "rates.1"),
    "to 2147483647, found -1099511627776": (plain, "integer", "big"),
    "does not treat a complex parameter as Python's does": (complex_run, "complex", ""),
    "'k.weight' before 'q.weight', and the file": (attention, "order", "model first"),
    "could get the other's moments": (attention, "order", "optimizer first"),
    "'k.weight' would get the moments of 'q.weight'": (lambda: attention(True), "order", ""),
    "'huge' to be an integer": (plain, "integer", "huge"),
    "no entry 'epoch': it has 'model', 'best'": (plain, "integer", "epoch"),
    "expected a dict to hold 'x', found str": (plain, "set", "name.x"),
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """By name: the file after C++ has had it, the error if any, and its bytes before."""
    folder, jobs = tmp_path_factory.mktemp("resume"), {}

    def add(name, value, task, given="", **options):
        path = folder / f"{len(jobs)}.pt"
        torch.save(value, path, **options)
        jobs[name] = {"path": str(path), "task": task, "with": given}, path.read_bytes()

    for (kind, options), task in RUNS:
        add(f"{kind} {options} {task}", stopped(kind, **options), task, kind)
    for options in SAVES:
        add(f"copy {options}", crowded(), "copy", **options)
    for words, (make, *job) in MISTAKES.items():
        add(words, make(), *job, pickle_protocol=4)
    for options in SAVES:
        add(f"numpy {options}", from_numpy(), "numpy", **options)
    add("listed as in the file", attention(), "order", "q first")
    add("named as here", attention(named=True, order="kq"), "order")
    add("change", stopped("AdamW"), "change")
    add("edit", plain(), "edit")
    add("repeating", repeating(), "copy")
    with contextlib.chdir(folder):
        (folder / "jobs.json").write_text(json.dumps([job for job, _ in jobs.values()]))
        tb.cpp.run(pathlib.Path(__file__).with_name("resume.cpp").read_text())
    errors = json.loads((folder / "results.json").read_text())
    return {n: (pathlib.Path(j["path"]), errors[j["path"]], old) for n, (j, old) in jobs.items()}


def loaded(done, name, **options):
    path, error, before = done[name]
    assert not error and path.read_bytes() != before
    return torch.load(path, **options)


@pytest.mark.parametrize(("optimizer", "task"), RUNS, ids=str)
def test_a_run_goes_from_python_to_cpp_and_back(done, optimizer, task):
    kind, options = optimizer
    whole = start(kind, options)
    train(*whole, range(9))
    back, (model, resumed) = loaded(done, f"{kind} {options} {task}"), start(kind, {})
    model.load_state_dict(back["model"])
    resumed.load_state_dict(back["optimizer"])
    torch.set_rng_state(back["rng"])
    train(model, resumed, range(back["step"], 9))
    close = {"rtol": 1e-11, "atol": 1e-13}
    torch.testing.assert_close(model.state_dict(), whole[0].state_dict(), **close)
    torch.testing.assert_close(
        resumed.state_dict()["state"], whole[1].state_dict()["state"], **close
    )
    if task == "resume":  # with the scheduler's initial_lr, which libtorch knows nothing of
        assert back["optimizer"]["param_groups"] == whole[1].state_dict()["param_groups"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", SAVES, ids=str)
def test_entries_that_were_not_set_stay_as_they_were(done, options):
    copy, original = loaded(done, f"copy {options}", weights_only=False), crowded()
    assert list(copy) == list(original) and isinstance(copy["arguments"], argparse.Namespace)
    assert isinstance(copy["numpy"][1], np.ndarray)
    for name in original.keys() - {"whole"}:
        assert repr(copy[name]) == repr(original[name]), name
    assert_same(copy["state_dict"], original["state_dict"])
    assert copy["state_dict"]._metadata == original["state_dict"]._metadata
    assert tb.relation(*copy["views"][:2]) == "overlap"
    assert copy["whole"].again is copy["whole"].layers


def test_shared_and_circular_containers(done):
    copy = loaded(done, "repeating")
    assert copy["loop"][0] is copy["loop"] and copy["doubled"][0] is copy["doubled"][1]


def test_get_and_set_copy_and_change_one_entry(done):
    edited = loaded(done, "edit")
    assert [edited[name]["fc.weight"].item() for name in ("model", "best")] == [3, 2]
    assert repr(edited["got"]) == repr(
        {"name": "größe!", "rate": 0.1, "big": -(2**40) - 1, "done": True}
    )
    assert (edited["rates"], edited["name"], edited["huge"]) == ((0.5, 0.1), "new", 2**70)
    assert edited["milestones"] == plain()["milestones"]
    assert edited["seeds"] == {"first": 2**64 - 1, "next": 2**64 - 2}
    assert edited["has"] == {"rates_1": True, "rates_2": False, "name_x": False, "epoch": False}


@pytest.mark.parametrize("options", SAVES, ids=str)
def test_numpy_scalars_are_numbers(done, options):
    read, saved = loaded(done, f"numpy {options}", weights_only=False), from_numpy()
    assert list(read["got"].values()) == [float(number) for number in saved["numbers"]]
    assert read["rate"] == saved["optimizer"]["param_groups"][0]["lr"]


@pytest.mark.parametrize("name", ["listed as in the file", "named as here"])
def test_another_order_of_layers_is_fine_if_the_optimizer_has_the_right_one(done, name):
    assert loaded(done, name)["restored"] == 4


def test_one_kind_of_optimizer_is_set_over_another(done):
    sgd = start("SGD", {})[1]
    sgd.load_state_dict(loaded(done, "change")["optimizer"])
    group = sgd.param_groups[0]
    assert (group["weight_decay"], group["initial_lr"]) == (0.5, 0.01)
    assert not group.keys() & {"betas", "decoupled_weight_decay"}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(done, words):
    path, error, before = done[words]
    assert words in error and path.read_bytes() == before


def test_a_load_that_would_change_an_integer_is_refused():
    source = """
    for (auto [dtype, value] : {std::pair{torch::kBFloat16, 256L}, {torch::kBFloat16, 257L},
                                {torch::kHalf, 70000L}, {torch::kDouble, (1L << 53) + 1},
                                {torch::kInt, 257L}, {torch::kByte, -1L}}) {
      torch::nn::Module net;
      auto rows = net.register_buffer("rows", torch::zeros({1}, torch::kLong));
      net.to(dtype);
      try {
        torchbook::load_state_dict(net, {{"rows", torch::full({1}, int64_t{value}, torch::kLong)}});
      } catch (const std::invalid_argument& error) {
        std::cerr << error.what();
      }
      std::cout << rows.item<double>() << " ";
    }"""
    result = tb.cpp.run(source)
    assert result.stdout == "256 0 0 0 257 0 "
    assert result.stderr.count("cannot hold the state's integers") == 4
