"""load_state on what torch.save writes, with torch.load as the oracle."""

import collections
import os
import zipfile

import pytest
import torch
from checkpoints.python_states import assert_same, rewrite, states, trained
from checkpoints.samples import HOLDING_A, A, B, training_checkpoint
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint.pth.tar"


@settings(max_examples=40)
@given(state=states, protocol=st.integers(1, 5))
def test_any_state_under_any_pickle_protocol(tmp_path_factory, state, protocol):
    path = tmp_path_factory.getbasetemp() / "any.bin"
    torch.save(collections.OrderedDict(state), path, pickle_protocol=protocol)
    loaded = tb.load_state(path)
    assert_same(loaded, state)
    assert [t.stride() for t in loaded.values()] == [t.stride() for t in state.values()]


def test_parameters_views_and_shared_storage(path):
    base, marked = torch.arange(12.0), torch.nn.Parameter(torch.ones(2))
    marked.no_decay = True
    state = trained()[0].state_dict(keep_vars=True)
    state.update(
        base=base,
        window=base[2:8].view(2, 3).t(),
        marked=marked,
        buffer=torch.nn.Buffer(torch.ones(2)),
        conjugate=torch.tensor([1 + 2j]).conj(),
        negated=torch.tensor([1 + 2j]).conj().imag,
    )
    torch.save(state, path)
    loaded = tb.load_state(path)
    assert_same(loaded, torch.load(path))
    assert loaded._metadata == state._metadata and list(loaded) == list(state)
    assert tb.relation(loaded["base"], loaded["window"]) == "overlap"


def test_thousands_of_keys_and_a_large_storage(path):
    state = {f"layer.{i}": torch.tensor([i]) for i in range(3000)}
    torch.save({**state, "large": torch.arange(600_001)}, path)
    loaded = tb.load_state(path)
    assert torch.equal(loaded.pop("large"), torch.arange(600_001))
    assert_same(loaded, state)


def test_saved_from_a_gpu(path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
    torch.save(A, path)
    assert b"cuda:0" in path.read_bytes()
    assert_same(tb.load_state(path), A)


def test_the_default_device_and_dtype_do_not_matter(path):
    torch.save(A, path)
    with torch.device("meta"):
        loaded = tb.load_state(path)
    assert_same(loaded, A)


def test_recompressed_or_without_checksums(path):
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(A, path)
    finally:
        torch.serialization.set_crc32_options(True)
    assert_same(tb.load_state(path), A)
    torch.save(B, path)
    rewrite(path, "data.pkl", bytes, zipfile.ZIP_DEFLATED)
    assert_same(tb.load_state(path), B)


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_training_checkpoint_that_weights_only_refuses(path, protocol):
    checkpoint = training_checkpoint()
    torch.save(checkpoint, path, pickle_protocol=protocol)
    assert_same(tb.load_state(path), checkpoint["state_dict"])


def test_no_code_is_run(path, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"hook": MakesFolder(), "model": A}, path)
    assert_same(tb.load_state(path), A)
    assert not (tmp_path / "ran").exists()
    torch.load(path, weights_only=False)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(("checkpoint", "key"), HOLDING_A)
def test_finding_the_entry(path, checkpoint, key):
    torch.save(checkpoint, path)
    assert_same(tb.load_state(path, key), A)


class Versioned(torch.nn.Linear):
    """Before version 2, it saved half of its weight."""

    _version = 2

    def _load_from_state_dict(self, state, prefix, metadata, *rest):
        if metadata.get("version", 1) < 2:
            state[f"{prefix}weight"] = 2 * state[f"{prefix}weight"]
        super()._load_from_state_dict(state, prefix, metadata, *rest)


@pytest.mark.parametrize("suffix", [None, ".pt", ".safetensors", ".json"])
def test_each_layer_learns_the_version_that_saved_it(path, suffix):
    saved, fresh = (torch.nn.Sequential(Versioned(2, 2)) for _ in range(2))
    if suffix:
        tb.save_state(saved, path := path.with_suffix(suffix))
    else:
        torch.save({"epoch": 1, "model": saved.state_dict()}, path)
    fresh.load_state_dict(tb.load_state(path))
    assert_same(fresh.state_dict(), saved.state_dict())


@pytest.mark.parametrize(
    ("record", "change", "words"),
    [
        ("data/0", lambda data: data[:-4], "'w' needs 28 bytes, and its storage has 24"),
        ("data/0", lambda data: None, "'data/0' is missing"),
        ("data.pkl", lambda data: data.replace(b"K\x07\x85", b"J\0\0\0\x7f\x85"), "'w' needs"),
        ("data.pkl", lambda data: data.replace(b"K\x01\x85", b"J\xff\xff\xff\xff\x85"), "no valid"),
        ("data.pkl", lambda data: data[:-5], "truncated or corrupt"),
        ("byteorder", lambda data: b"big", "big-endian"),
    ],
)
def test_records_that_disagree(path, record, change, words):
    torch.save({"w": torch.arange(7.0)}, path)
    rewrite(path, record, change)
    with pytest.raises(ValueError, match=words):
        tb.load_state(path)


@pytest.mark.parametrize("padding", [0, 2**21])
def test_a_changed_weight_fails_its_checksum(path, padding):
    torch.save(
        {"w": torch.frombuffer(bytearray(b"weights") + bytes(padding), dtype=torch.int8)}, path
    )
    path.write_bytes(path.read_bytes().replace(b"weights", b"weighty"))
    with pytest.raises(ValueError, match="truncated or corrupt .*CRC"):
        tb.load_state(path)


def test_libtorchs_own_reader_opens_a_saved_model_with_versioned_layers(path):
    tb.save_state(torch.nn.BatchNorm1d(2), path := path.with_suffix(".pt"))
    assert list(torch.load(path)) == list(torch.nn.BatchNorm1d(2).state_dict())
    program = f"""std::ifstream file(R"({path})", std::ios::binary);
    std::vector<char> bytes(std::istreambuf_iterator<char>(file), {{}});
    torch::pickle_load(bytes).toGenericDict().size()"""
    assert tb.cpp.run(program).stdout == "5\n"
