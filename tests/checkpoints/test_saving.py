"""save_state, read back by load_state and by each format's own library."""

import io
import math
import os
import resource
import stat
import subprocess
import sys

import pytest
import safetensors.torch
import torch
from checkpoints.python_states import SUFFIXES, assert_same, states, strict_json, trained
from hypothesis import given, settings

import torchbook as tb

every_format = pytest.mark.parametrize("suffix", SUFFIXES)


ORACLES = {".pt": torch.load, ".safetensors": safetensors.torch.load_file, ".json": strict_json}


@every_format
@settings(max_examples=40)
@given(state=states)
def test_any_state_comes_back_exactly(tmp_path_factory, suffix, state):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    tb.save_state(state, path)
    assert_same(tb.load_state(path), state)
    assert_same(ORACLES[suffix](path), state)
    assert suffix == ".safetensors" or list(tb.load_state(path)) == list(state)


@every_format
def test_awkward_values(tmp_path, suffix):
    state = {
        "special": torch.tensor([math.nan, math.inf, -math.inf, -0.0, 1e-45, 3.4028235e38]),
        "transposed": torch.arange(6).view(2, 3).t(),
        "bf16": torch.tensor(131072, dtype=torch.bfloat16),
        'NaN "Infinity"\n重み🙂': torch.tensor([-(2**63), 2**63 - 1]),
        "expanded": torch.ones(1).expand(2, 2),
        "negated view": torch.tensor([1 + 2j]).conj().imag,
        "long": torch.arange(70_000.0),
        "wide": torch.arange(140_000).view(2, -1),
        "tall": torch.arange(70_000, dtype=torch.int32).view(-1, 7),
    }
    tb.save_state(state, tmp_path / f"a{suffix}")
    loaded = tb.load_state(tmp_path / f"a{suffix}")
    assert_same(loaded, state)
    assert loaded["transposed"].flatten().tolist() == [0, 3, 1, 4, 2, 5]
    assert loaded["bf16"].item() == 131072


@every_format
def test_tied_weights_come_back_under_every_key(tmp_path, suffix):
    model = torch.nn.Sequential(torch.nn.Embedding(5, 2), torch.nn.Linear(2, 5))
    model[1].weight = model[0].weight
    tb.save_state(model, tmp_path / f"a{suffix}")
    loaded = tb.load_state(tmp_path / f"a{suffix}")
    assert_same(loaded, model.state_dict())
    tied = tb.relation(loaded["0.weight"], loaded["1.weight"]) == "overlap"
    assert tied == (suffix == ".pt")


@every_format
def test_different_views_of_one_storage(tmp_path, suffix):
    base = torch.arange(4.0)
    state = {"a": base, "b": base.view(2, 2), "c": base.view(torch.int32), "d": base[1:]}
    tb.save_state(state, tmp_path / f"a{suffix}")
    assert_same(tb.load_state(tmp_path / f"a{suffix}"), state)


@every_format
def test_loaded_tensors_own_their_memory(tmp_path, suffix):
    path, model = tmp_path / f"a{suffix}", trained()[0]
    tb.save_state(dict(model.named_parameters()), path)
    loaded = tb.load_state(path)
    with open(path, "r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert_same(loaded, dict(model.named_parameters()))
    for tensor in loaded.values():
        assert type(tensor) is torch.Tensor and not tensor.requires_grad
        assert tensor.resize_(100).numel() == 100


@pytest.mark.slow
def test_a_device_whose_addresses_are_all_zero(tmp_path):
    script = """
import sys, torch, torch._lazy.ts_backend, torchbook as tb
torch._lazy.ts_backend.init()
base = torch.arange(4.0).to("lazy")
state = {"a": torch.ones(2, device="lazy"), "b": torch.zeros(2, device="lazy")}
tb.save_state(state | {"c": base[:2], "d": base[2:]}, sys.argv[1])
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.pt"], check=True)
    saved = [tensor.tolist() for tensor in torch.load(tmp_path / "a.pt").values()]
    assert saved == [[1, 1], [0, 0], [0, 1], [2, 3]]


def test_json_that_could_not_be_loaded_again_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("torchbook.checkpoints.json_file.MAX_BYTES", 100)
    with pytest.raises(ValueError, match="which is the limit"):
        tb.save_state({"w": torch.ones(50)}, tmp_path / "a.json")
    assert not os.listdir(tmp_path)


def test_batch_norm_adds_nothing_to_the_json_layout(tmp_path):
    tb.save_state(model := trained()[0], tmp_path / "a.json")
    assert_same(strict_json(tmp_path / "a.json"), model.state_dict())


def test_a_slice_leaves_the_rest_of_its_tensor_behind(tmp_path):
    tb.save_state({"row": torch.zeros(1000, 1000)[3]}, tmp_path / "a.PTH")
    assert (tmp_path / "a.PTH").stat().st_size < 10_000


@pytest.mark.parametrize("suffix", [".pt", ".safetensors"])
def test_complex(tmp_path, suffix):
    state = {"z": torch.tensor([1 + 2j]).conj()}
    tb.save_state(state, tmp_path / f"a{suffix}")
    assert_same(tb.load_state(tmp_path / f"a{suffix}"), state)


@pytest.mark.parametrize(
    ("make", "name", "error", "words"),
    [
        (lambda: {"w": torch.ones(1)}, "a.bin", ValueError, "found '.bin'"),
        (lambda: torch.ones(1), "a.pt", TypeError, "found Tensor"),
        (lambda: {0: torch.ones(1)}, "a.pt", TypeError, "key to be a string"),
        (lambda: {"epoch": 3}, "a.pt", TypeError, "'epoch' to be a tensor, found int"),
        (lambda: {"\ud800": torch.ones(1)}, "a.json", ValueError, "not valid Unicode"),
        (lambda: {"w": torch.ones(1, device="meta")}, "a.pt", ValueError, "'w' is a meta"),
        (lambda: {"w": torch.eye(2).to_sparse()}, "a.pt", ValueError, "'w' is not a dense"),
        (lambda: torch.nn.LazyLinear(2), "a.pt", ValueError, "'weight' belongs to a lazy"),
        (lambda: {"w": torch.ones(1) * 1j}, "a.json", ValueError, "'w' is complex"),
        (lambda: {"w": torch.ones(1).double() * 1j}, "a.safetensors", ValueError, "complex128"),
        (lambda: {"__metadata__": torch.ones(1)}, "a.safetensors", ValueError, "reserves"),
    ],
)
def test_a_refused_save_changes_nothing(tmp_path, make, name, error, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(error, match=f"cannot save .*{name}.*{words}"):
        tb.save_state(make(), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@every_format
def test_a_write_that_fails_halfway_leaves_the_old_file(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="cannot save .*too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, hard))
        try:
            tb.save_state({"w": torch.ones(50_000)}, path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert os.listdir(tmp_path) == [path.name] and path.read_text() == "old"


def test_a_destination_that_cannot_be_a_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        tb.save_state({}, tmp_path / "missing" / "a.pt")
    (tmp_path / "a.pt").mkdir()
    with pytest.raises(IsADirectoryError, match="cannot save"):
        tb.save_state({}, tmp_path / "a.pt")
    assert os.listdir(tmp_path) == ["a.pt"]


@every_format
def test_permissions_and_links_are_kept(tmp_path, suffix):
    path, link, plain = tmp_path / f"a{suffix}", tmp_path / f"latest{suffix}", tmp_path / "plain"
    tb.save_state({}, path)
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    tb.save_state({"w": torch.ones(1)}, link)
    assert link.is_symlink() and list(tb.load_state(path)) == ["w"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_something_else_in_place_of_the_path():
    with pytest.raises(TypeError, match=r"found dict. Call save_state\(model, "):
        tb.save_state("a.pt", {})
    with pytest.raises(TypeError, match="expected a file's path, found BytesIO"):
        tb.load_state(io.BytesIO())
