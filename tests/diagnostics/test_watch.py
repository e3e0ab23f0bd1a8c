import copy
import gc
import random
import tracemalloc
import weakref
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from cloning_zoo import BATCH, ZOO, Net, used
from torch import nn
from torch.optim.swa_utils import AveragedModel

import torchbook as tb
from torchbook.diagnostics.watch.changes import Reader


def network():
    return nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))


def watched(run, each=lambda: None, model=None):
    """The report on three steps of training `run.model`, with a call of `each` after every one."""
    model = model or run.model
    run.optimizer = getattr(run, "optimizer", None) or torch.optim.Adam(model.parameters(), 0.1)
    with tb.watch(run=run) as report:
        for _ in range(3):
            model(BATCH).sin().sum().backward()
            run.optimizer.step()
            run.optimizer.zero_grad()
            with torch.no_grad():
                each()
    return report


def found(report):
    return [(finding.code, finding.subject) for finding in report.findings]


def average(slow, fast):
    for old, new in zip(slow, fast, strict=True):
        if old.is_floating_point():
            old.mul_(0.9).add_(new, alpha=0.1)


ITEMS = {
    "the array": lambda state: state["x"],
    "a tensor over it": lambda state: torch.as_tensor(state["x"]),
    "a view in a tuple": lambda state: (state["x"][:2], 1.0),
    "an attribute": lambda state: SimpleNamespace(x=state["x"]),
    "one dict": lambda state: state,
}


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
@pytest.mark.parametrize("make", [list, lambda: deque(maxlen=5)])
@pytest.mark.parametrize("copied", [False, True])
def test_a_replay_buffer_whose_items_are_one_array(item, make, copied):
    state, run = {"x": np.zeros(4)}, SimpleNamespace(replay=make())
    run.callbacks = [run]
    with tb.watch(run=run, state=state) as report:
        for _ in range(8):
            state["x"] += 1
            run.replay.append(item(copy.deepcopy(state) if copied else state))
    assert found(report) == ([] if copied else [("shared_memory", "run.replay")])
    assert not report.notes


def test_the_items_may_lie_in_an_inner_list():
    state, episodes = np.zeros(2), [[]]
    with tb.watch(state=state, episodes=episodes) as report:
        episodes[0] += [state, state]
        state += 1
    assert found(report) == [("shared_memory", "episodes")]


def test_transitions_may_share_what_is_never_written_even_as_addresses_are_reused():
    replay, mask, frames = deque(maxlen=6), torch.ones(3), [np.zeros(3)]

    def play():
        for _ in range(50):
            replay.append((frames[0], mask, frames[0] + 1))
            frames[0] = replay[-1][2]

    play()
    with tb.watch(replay=replay) as report:
        play()
    assert report.ok and not report.notes


def test_memory_that_was_not_seen_at_the_start_is_a_note():
    replay, state = [], np.zeros(2)
    with tb.watch(replay=replay) as report:
        replay += [state, state]
    assert report.ok and "items of `replay` share memory" in report.notes[0]


def sharing_data(model):
    twin = copy.deepcopy(model)
    twin.load_state_dict(model.state_dict(), assign=True)
    return twin


@pytest.mark.parametrize(
    ("keep", "is_fault"),
    [
        (lambda run: run.model.state_dict(), True),
        (lambda run: [p.detach().numpy() for p in run.model.parameters()], True),
        (lambda run: run.model[0].weight.detach(), True),
        (lambda run: run.optimizer.state_dict()["state"], True),
        (lambda run: sharing_data(run.model), True),
        (lambda run: copy.deepcopy(run.model.state_dict()), False),
        (lambda run: copy.deepcopy(run.model), False),
        (lambda run: run.model, False),
        (lambda run: [*run.model.parameters(), *run.model[0].parameters()], False),
        (lambda run: torch.optim.lr_scheduler.StepLR(run.optimizer, 1), False),
    ],
)
def test_a_snapshot_that_goes_on_training(keep, is_fault):
    run = SimpleNamespace(model=network())
    watched(run)
    run.best = keep(run)
    assert found(watched(run)) == [("shared_memory", "run.best")] * is_fault


def test_an_average_without_its_statistics_and_a_target_that_is_never_synced():
    run = SimpleNamespace(model=network())
    run.ema, run.target = AveragedModel(run.model), copy.deepcopy(run.model)
    report = watched(run, lambda: average(run.ema.parameters(), run.model.parameters()))
    assert found(report) == [("left_behind", "run.ema.module")]
    assert "`1.running_mean` and `1.running_var` never changed" in report.findings[0].message
    assert ("run.target", "", "all 9", "") in report.rows
    assert ("run.model", "all 9", "", "run.optimizer") in report.rows


def test_the_parts_of_a_module_are_watched_as_those_of_any_object():
    agent = Net(online=network(), target=network(), replay=[], state=torch.zeros(1))

    def each():
        average(agent.target.parameters(), agent.online.parameters())
        agent.replay.append(agent.state.add_(1))

    report = watched(agent, each, agent.online)
    assert found(report) == [("shared_memory", "run.replay"), ("left_behind", "run.target")]


@pytest.mark.parametrize("build", ZOO)
def test_nothing_is_found_in_a_healthy_model_and_its_average(build):
    run = SimpleNamespace(model=used(build))
    run.ema = tb.clone(run.model)
    run.model.zero_grad()
    assert found(watched(run, lambda: tb.soft_update(run.ema, run.model, 0.1))) == []


def test_a_frozen_backbone_a_constant_and_a_shared_trunk_are_deliberate():
    run = SimpleNamespace(model=network())
    run.model[0].requires_grad_(False)
    run.model.register_buffer("table", torch.rand(1000))
    run.ema, run.target = copy.deepcopy(run.model), copy.deepcopy(run.model)
    run.target[1] = run.model[1]
    states = [module.state_dict().values() for module in (run.ema, run.model)]
    report = watched(run, lambda: average(*states))
    assert not run.ema.table.equal(run.model.table)  # it has drifted by rounding
    assert report.ok and report.rows[2][::3] == ("run.target", "run.model")


@pytest.mark.parametrize("size", [3, 1500])
@pytest.mark.parametrize("wrap", [lambda x: x, torch.Tensor.numpy])
def test_a_write_is_seen_by_just_the_views_that_cover_it(wrap, size):
    x, read = torch.zeros(size, 2 * size), Reader()
    views = [x, x.T, x[:, 1::2], x[-1, -1:].expand(10**6, 10**6), x[:, ::2], x[0]]
    before = [read(wrap(view)) for view in views]
    x[-1, -1] = 1
    after = [read(wrap(view)) for view in views]
    assert [a.place for a in before] == [b.place for b in after]
    assert [a != b for a, b in zip(before, after, strict=True)] == [True] * 4 + [False] * 2


def test_it_changes_nothing_keeps_nothing_alive_and_copies_nothing():
    run = SimpleNamespace(large=np.ones((2000, 4000)), weight=torch.ones(3))
    run.columns, run.own = run.large[:, ::2], run
    gone, states = weakref.ref(run.weight), (random.getstate(), torch.get_rng_state().tolist())
    tracemalloc.start()
    with tb.watch(run=run):
        run.weight = None
        gc.collect()
        assert gone() is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < run.large.nbytes / 4
    assert states == (random.getstate(), torch.get_rng_state().tolist())


def test_what_cannot_be_seen_is_named_and_a_failed_block_is_still_reported():
    run = SimpleNamespace(x=torch.zeros(1), rate=np.float32(1), batches=iter([torch.ones(1)]))
    with pytest.raises(KeyError), tb.watch(run=run) as report:
        with pytest.raises(AttributeError, match="when the `with` block ends"):
            assert report.ok
        run.x += 1
        raise KeyError
    assert report.rows == [("run.x", "yes", "", "")]
    assert report.notes == ("could not look into `run.batches`.",)
    with pytest.raises(TypeError, match="by name"):
        tb.watch().__enter__()
