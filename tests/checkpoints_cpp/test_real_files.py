"""C++ load_state on what people's .pt files hold."""

import os
import zipfile

import pytest
import torch
from checkpoints.python_states import assert_same, rewrite, trained
from checkpoints.samples import HOLDING_A, A, B, training_checkpoint
from checkpoints_cpp.cpp_server import Refused

import torchbook as tb


@pytest.fixture
def path(tmp_path):
    return tmp_path / "époque 9.pth.tar"


def test_an_unmodified_state_dict(cpp, path):
    torch.save(trained()[0].state_dict(), path)
    assert b"_metadata" in path.read_bytes()
    assert_same(cpp.load(path), torch.load(path))
    assert list(cpp.load(path)) == list(torch.load(path))


def test_parameters_views_and_shared_storage(cpp, path):
    base, marked = torch.arange(12.0), torch.nn.Parameter(torch.ones(2))
    marked.no_decay = True
    state = trained()[0].state_dict(keep_vars=True)
    state.update(
        base=base,
        window=base[2:8].view(2, 3).t(),
        expanded=base[5:6].expand(3, 4),
        nothing=base[12:],
        marked=marked,
        buffer=torch.nn.Buffer(torch.ones(2)),
        channels_last=torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
    )
    torch.save(state, path)
    loaded = cpp.load(path)
    assert_same(loaded, torch.load(path))
    assert tb.relation(loaded["base"], loaded["window"]) == "overlap"
    assert (loaded["window"].storage_offset(), loaded["window"].stride()) == (2, (1, 3))


@pytest.mark.parametrize("suffix", [".pt", ".safetensors", ".json"])
def test_thousands_of_keys_and_a_large_storage(cpp, tmp_path, suffix):
    state = {f"layer.{i}": torch.tensor([i]) for i in range(3000)}
    state["large"] = torch.arange(300_001)
    tb.save_state(state, tmp_path / f"python{suffix}")
    cpp.save(cpp.load(tmp_path / f"python{suffix}"), tmp_path / f"cpp{suffix}")
    assert_same(tb.load_state(tmp_path / f"cpp{suffix}"), state)


@pytest.mark.parametrize("device", ["cuda:3", "mps"])
def test_saved_from_a_gpu(cpp, path, monkeypatch, device):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: device)
    torch.save(A, path)
    assert device.encode() in path.read_bytes()
    assert_same(cpp.load(path), A)


def test_recompressed_or_without_checksums(cpp, path):
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(A, path)
    finally:
        torch.serialization.set_crc32_options(True)
    assert_same(cpp.load(path), A)
    zeros = {"w": torch.zeros(100_000)}
    torch.save(zeros, path)
    rewrite(path, "data.pkl", bytes, zipfile.ZIP_DEFLATED)
    assert path.stat().st_size < 4000
    assert_same(cpp.load(path), zeros)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_training_checkpoint(cpp, path, protocol):
    checkpoint = training_checkpoint()
    torch.save(checkpoint, path, pickle_protocol=protocol)
    assert_same(cpp.load(path), checkpoint["state_dict"])


def test_only_the_chosen_entry_is_read(cpp, path):
    torch.save({"model": A, "ema": B}, path)
    rewrite(path, "data/1", lambda data: None)
    assert_same(cpp.load(path, "model"), A)
    with pytest.raises(Refused, match="'data/1' is missing"):
        cpp.load(path, "ema")


def test_no_code_is_run(cpp, path, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"hook": MakesFolder(), "model": A}, path)
    assert_same(cpp.load(path), A)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("checkpoint", "key"), HOLDING_A)
def test_finding_the_entry(cpp, path, checkpoint, key):
    torch.save(checkpoint, path)
    assert_same(cpp.load(path, key), A)
