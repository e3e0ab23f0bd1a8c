"""Any state, from every writer to every reader, with torch and safetensors as the oracles."""

import collections
import json
import math
import struct
import zipfile

import pytest
import safetensors.torch
import torch
from checkpoints.python_states import REAL_DTYPES, SUFFIXES, assert_same, states, strict_json
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("exact")


def raw(tensor):
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.reshape(-1))
    return flat.view(torch.uint8).tolist()


def assert_same_bytes(found, expected):
    """Stricter than `assert_same`: a NaN keeps its sign and payload."""
    assert_same(found, expected)
    assert {n: raw(t) for n, t in found.items()} == {n: raw(t) for n, t in expected.items()}


@settings(max_examples=30)
@given(state=states, protocol=st.integers(1, 5))
def test_cpp_reads_torch_save(cpp, folder, state, protocol):
    torch.save(collections.OrderedDict(state), folder / "a.bin", pickle_protocol=protocol)
    loaded = cpp.load(folder / "a.bin")
    assert_same_bytes(loaded, state)
    assert [(n, t.stride()) for n, t in loaded.items()] == [
        (n, t.stride()) for n, t in state.items()
    ]


@settings(max_examples=30)
@given(state=states)
def test_cpp_reads_the_safetensors_package(cpp, folder, state):
    packed = {name: t.clone(memory_format=torch.contiguous_format) for name, t in state.items()}
    safetensors.torch.save_file(packed, folder / "a.bin", metadata={"note": '{"NaN": ['})
    assert_same_bytes(cpp.load(folder / "a.bin"), state)


@settings(max_examples=30)
@given(
    state=states,
    indent=st.sampled_from([None, 0, 2, "\t"]),
    escaped=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    marked=st.booleans(),
)
def test_cpp_reads_json_dump_however_it_is_spaced(
    cpp, folder, state, indent, escaped, encoding, marked
):
    entries = {name: [t.shape, t.tolist(), str(t.dtype)] for name, t in state.items()}
    text = json.dumps(entries, indent=indent, ensure_ascii=escaped).replace("\n", "\r\n")
    mark = "\ufeff" if marked or encoding != "utf-8" else ""
    (folder / "a.bin").write_bytes((mark + text).encode(encoding))
    assert_same(cpp.load(folder / "a.bin"), state)


@settings(max_examples=30)
@given(state=states)
def test_the_oracles_read_cpp(cpp, folder, state):
    for suffix in SUFFIXES:
        cpp.save(state, folder / f"a{suffix}")
    assert_same_bytes(torch.load(folder / "a.pt"), state)
    assert list(torch.load(folder / "a.pt", mmap=True)) == list(state)
    with zipfile.ZipFile(folder / "a.pt") as archive:
        assert archive.testzip() is None
    assert_same_bytes(safetensors.torch.load_file(folder / "a.safetensors"), state)
    assert_same(strict_json(folder / "a.json"), state)


@settings(max_examples=30)
@given(state=states, suffix=st.sampled_from(SUFFIXES))
def test_each_language_reads_both(cpp, folder, state, suffix):
    tb.save_state(state, folder / f"python{suffix}")
    cpp.save(state, folder / f"cpp{suffix}")
    for path in (folder / f"python{suffix}", folder / f"cpp{suffix}"):
        in_cpp, in_python = cpp.load(path), tb.load_state(path)
        assert_same(in_cpp, state)
        assert_same(in_python, state)
    if suffix == ".json":
        assert (folder / "cpp.json").read_bytes() == (folder / "python.json").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_short_float_and_the_edges_of_every_dtype(cpp, tmp_path, suffix):
    patterns = torch.arange(2**16).to(torch.uint16)
    state = {str(d): patterns.view(d) for d in (torch.float16, torch.bfloat16)}
    for dtype in (torch.float8_e4m3fn, torch.float8_e5m2):
        state[str(dtype)] = torch.arange(256).byte().view(dtype)
    for dtype in (torch.float32, torch.float64):
        info = torch.finfo(dtype)
        edges = [info.min, info.max, info.tiny * info.eps, -0.0, math.inf, -math.inf, math.nan]
        # The last is the one float32 that its shortest digits, read as a double, do not restore.
        state[str(dtype)] = torch.tensor([*edges, 1e-4, 1e16, 7.038531e-26], dtype=dtype)
    for dtype in set(REAL_DTYPES) - {torch.bool}:
        if not dtype.is_floating_point:
            limits = [torch.iinfo(dtype).min, torch.iinfo(dtype).max]
            state[str(dtype)] = torch.tensor(limits, dtype=dtype)
    state['模型 "NaN" \\ \0\n🙂'] = torch.tensor(True)
    cpp.save(state, tmp_path / f"a{suffix}")
    assert_same(cpp.load(tmp_path / f"a{suffix}"), state)
    assert_same(tb.load_state(tmp_path / f"a{suffix}"), state)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_usual_losses(cpp, tmp_path, suffix):
    weight = torch.arange(6).view(2, 3)
    state = {"embed": weight, "head": weight, "t": weight.t(), "big": torch.tensor(131072.0)}
    state["big"] = state["big"].bfloat16()
    cpp.save(state, tmp_path / f"a{suffix}")
    for loaded in (cpp.load(tmp_path / f"a{suffix}"), tb.load_state(tmp_path / f"a{suffix}")):
        assert_same(loaded, state)
        assert loaded["t"].flatten().tolist() == [0, 3, 1, 4, 2, 5]
        assert loaded["big"].item() == 131072
        tied = "overlap" if suffix == ".pt" else "separate"
        assert tb.relation(loaded["embed"], loaded["head"]) == tied


def test_complex_and_lazily_changed_views(cpp, tmp_path):
    plain = torch.tensor([1 + 2j, 3 - 4j])
    state = {"plain": plain, "conj": plain.conj(), "neg": plain.clone().conj().imag}
    cpp.save(state, tmp_path / "a.safetensors")
    assert_same(safetensors.torch.load_file(tmp_path / "a.safetensors"), state)
    assert_same(cpp.load(tmp_path / "a.safetensors"), state)
    state["double"] = plain.cdouble()
    cpp.save(state, tmp_path / "a.pt")
    assert_same(torch.load(tmp_path / "a.pt"), state)
    torch.save(state, tmp_path / "a.pt")
    assert_same(cpp.load(tmp_path / "a.pt"), state)


def test_safetensors_from_cpp_can_be_mapped(cpp, tmp_path):
    state = {str(dtype): torch.ones(3).to(dtype) for dtype in reversed(REAL_DTYPES)}
    cpp.save(state, tmp_path / "a.safetensors")
    content = (tmp_path / "a.safetensors").read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    header = json.loads(content[8 : 8 + length])
    for name, tensor in state.items():
        assert (8 + length + header[name]["data_offsets"][0]) % tensor.itemsize == 0
