import contextlib
import copy
import json
import random
import re
from pathlib import Path

import pytest
import torch
from torch import nn

import torchbook as tb

HERE = Path(__file__).parent


def model():
    """The twin of `Model` in cloning_models.cpp, filled with values that every dtype can hold."""
    root = nn.Module()
    root.scalar = nn.Parameter(torch.zeros(()))
    root.register_buffer("flags", torch.zeros(3, dtype=torch.bool))
    root.image = nn.Sequential(nn.Conv2d(1, 2, 2), nn.BatchNorm2d(2))
    root.rnn = nn.LSTM(2, 2, 2, bidirectional=True)
    root.attend = nn.TransformerEncoderLayer(2, 1, 3)
    twice = nn.Linear(2, 2)
    root.layers = nn.ModuleList([twice, nn.Linear(2, 3, False, dtype=torch.bfloat16), twice])
    root.tied = nn.Module()
    root.tied.transposed = nn.Parameter(twice.weight.detach().t())
    for tensor in root.state_dict().values():
        tensor.copy_(torch.randint(-3, 4, tensor.shape))
    return root


def dump(state):
    return [
        {"key": key, "shape": list(value.shape), "values": value.double().flatten().tolist()}
        for key, value in state.items()
    ]


def damaged(rng):
    state = copy.deepcopy(dict(model().state_dict()))  # with no versions, as in C++
    for key in rng.sample(list(state), rng.randrange(5)):
        fault = rng.choice(["drop", "rename", "one element", "extra axis", "move", "untie"])
        value = state.pop(key)
        if fault == "rename":
            state[key + "_old"] = value
        elif fault == "one element":
            state[key] = value.flatten()[:1]
        elif fault == "extra axis":
            state[key] = value[None]
        elif fault != "drop":
            state[key] = value
        if fault == "untie" and "tied.transposed" in state:
            state["tied.transposed"] = torch.ones(2, 2)
    return state


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each job: its options, a Python model at its start, its state, and what C++ did."""
    torch.manual_seed(0)
    rng = random.Random(0)
    jobs = [({"strict": bool(i % 2)}, model(), damaged(rng)) for i in range(80)]
    jobs += [({"tau": tau}, model(), model().state_dict()) for tau in (0, 0.25, 0.5, 1)]
    counted = {key: value for key, value in model().state_dict().items() if "tracked" not in key}
    jobs.append(({"strict": True}, model(), counted))
    for old, new in [
        ("^", "net.body."),
        ("^", "module."),
        ("^", "_orig_mod."),
        (r"^rnn\.", "rnn._orig_mod."),
    ]:
        state = {re.sub(old, new, key): value for key, value in model().state_dict().items()}
        prefix = new.removeprefix("rnn.")
        jobs += [({"strict": s, "prefix": prefix}, model(), state) for s in (True, False)]
    with contextlib.chdir(tmp_path_factory.mktemp("cloning")):
        rows = [o | {"start": dump(m.state_dict()), "state": dump(s)} for o, m, s in jobs]
        Path("jobs.json").write_text(json.dumps(rows))
        stderr = tb.cpp.run((HERE / "cloning_models.cpp").read_text()).stderr
        results = json.loads(Path("results.json").read_text())
    return [(*job, result | {"stderr": stderr}) for job, result in zip(jobs, results, strict=True)]


def test_load_state_dict_agrees_with_pythons(runs):
    outcomes = set()
    for options, module, state, result in (run for run in runs if set(run[0]) == {"strict"}):
        before = dump(module.state_dict())
        try:
            keys = module.load_state_dict(state, options["strict"])
        except RuntimeError as error:
            named = re.findall(r'"([\w.]+)"|size mismatch for ([\w.]+):', str(error))
            assert set(re.findall("`(.+?)`", result["error"])) == {a or b for a, b in named}
            assert result["after"] == before
        else:
            assert result["missing"] == keys.missing_keys
            assert sorted(result["unexpected"]) == sorted(keys.unexpected_keys)
            assert result["after"] == dump(module.state_dict())
        outcomes.add((options["strict"], "error" in result))
    assert len(outcomes) == 4


def test_soft_update_agrees_with_pythons(runs):
    for options, target, state, result in (run for run in runs if "tau" in run[0]):
        source = model()
        source.load_state_dict(state)
        tb.soft_update(target, source, options["tau"])
        assert result["after"] == dump(target.state_dict())
        assert result["source"] == dump(state)


def test_a_prefix_is_named_in_the_error_or_in_a_warning(runs):
    for options, _, _, result in (run for run in runs if "prefix" in run[0]):
        text = result["error"] if options["strict"] else result["stderr"]
        assert f"differ by the prefix `{options['prefix']}`" in text
        if options["strict"]:
            assert "differ by the prefix" in text.splitlines()[1] and len(text) < 1500


ERRORS = {
    "one element": "wrong shape for `b`: [2] in the module, [1] in the state",
    "undefined": "`b` is an undefined tensor",
    "meta": "wrong device for `b`",
    "sparse": "wrong layout for `b`",
    "expanded": "`b` was made by expand()",
    "tau": "expected tau from 0",
    "shape": "wrong shape for `b`: [2] in the target, [1] in the source",
    "dtype": "wrong dtype for `b`",
    "keys": "2 missing keys, `a`, `b`: in the target, not in the source   2 unexpected keys",
    "prefix beside extras": "written.   `body.a` and `a` differ by the prefix `body.`, as do 1",
    "transposed": "[2, 3] in the module, [3, 2] in the state: transposed",
    "many": "... and 188 more",
    "crossed": "shares memory with the source's `a`",
    "tied in the target only": "`a` is tied in the target",
}


def test_memory_ties_rounding_and_errors():
    result = tb.cpp.run((HERE / "cloning_cases.cpp").read_text())
    outcomes = dict(line.split(": ", 1) for line in result.stdout.splitlines())
    for name, message in ERRORS.items():
        assert message in outcomes.pop(name)
    assert set(outcomes.values()) == {"ok"}, outcomes
    assert result.stderr.count("lost in rounding: `a`") == 1
    assert result.stderr.count("are the source's own, so nothing moves") == 1
