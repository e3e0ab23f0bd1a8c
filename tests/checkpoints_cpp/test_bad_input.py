"""C++ refuses what Python refuses, in the same words."""

import os
import random
import re
import zipfile

import numpy as np
import pytest
import torch
from checkpoints.python_states import SUFFIXES, assert_same, rewrite, trained
from checkpoints.samples import (
    HANDWRITTEN_JSON,
    OTHER_CONTENT,
    WRONG_JSON,
    A,
    B,
    entry,
    safetensors_bytes,
)
from checkpoints_cpp.cpp_server import Refused

import torchbook as tb


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt"


@pytest.fixture
def messages(cpp, path):
    """What C++ and Python say of the file at `path`."""

    def messages(key=None):
        with pytest.raises(Refused) as in_cpp:
            cpp.load(path, key)
        with pytest.raises((ValueError, OSError)) as in_python:
            tb.load_state(path, key)
        return str(in_cpp.value), str(in_python.value)

    return messages


def assert_alike(messages, words):
    """The same message, but for a parser's own words between the brackets after "corrupt"."""
    in_cpp, in_python = (re.sub(r"corrupt \(.*\)", "corrupt", text) for text in messages)
    assert words in messages[0]
    assert in_cpp == in_python


def short(value):
    return value[:40] if isinstance(value, str) else ""


def test_no_file(messages, path):
    assert_alike(messages(), "there is no such file")
    path.mkdir()
    assert_alike(messages(), "it is a folder")


def test_a_pipe_is_refused_without_waiting(cpp, path):
    os.mkfifo(path)
    with pytest.raises(Refused, match="it is a pipe or a device"):
        cpp.load(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *(sample for sample in OTHER_CONTENT if "Unpack" not in sample[1]),
        *((text.encode(), words) for text, words in WRONG_JSON),
        ('{"größe": [[], 1]}'.encode("cp1252"), "UTF-8"),
        (safetensors_bytes({"w": entry([2**40], 0, 2**42)}, bytes(4)), "need 4398046511104 bytes"),
        (safetensors_bytes({"w": entry([2**62, 4], 0, 0)}), "do not match its shape"),
        (safetensors_bytes({"w": entry([2], 0, 4)}, bytes(4)), "do not match its shape [2]"),
        (safetensors_bytes({"w": entry([], 0, 4)}, bytes(5)), "need 4 bytes, and it has 5"),
        (safetensors_bytes({"w": entry([], 4, 8)}, bytes(8)), "leaves a gap"),
        (safetensors_bytes(dict.fromkeys("ab", entry([], 0, 4)), bytes(4)), "'b' overlaps"),
        (safetensors_bytes({"w": entry([-1], 0, 4)}, bytes(4)), "'w' has no valid"),
        (safetensors_bytes({"w": {"dtype": "F32"}}), "'w' has no valid"),
        (safetensors_bytes({"w": 3}), "'w' has no valid"),
    ],
    ids=short,
)
def test_other_content(messages, path, content, words):
    path.write_bytes(content)
    assert_alike(messages(), words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"Entry not found", "'Entry not found'. Unpack it"),
        (b"\xff\x00\xc3(", r"'\xff\x00\xc3('. Unpack it"),
        (safetensors_bytes({"w": entry([], 0, 1, "F8_E8M0")}, b"1"), "'w' has the unsupported"),
    ],
    ids=short,
)
def test_messages_that_differ_in_how_they_quote_the_file(messages, path, content, words):
    path.write_bytes(content)
    in_cpp, in_python = messages()
    assert words in in_cpp and words in in_python


def test_deep_json(cpp, path):
    header = b'{"__metadata__": ' + b"[" * 200_000
    path.write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(Refused, match="more than 64 levels"):
        cpp.load(path)
    deepest = {"w": torch.ones([1] * 64)}
    for suffix in SUFFIXES:
        cpp.save(deepest, path.with_suffix(suffix))
        assert_same(cpp.load(path.with_suffix(suffix)), deepest)


@pytest.mark.parametrize(("text", "expected"), HANDWRITTEN_JSON, ids=short)
def test_json_written_by_hand_is_not_bad_input(cpp, path, text, expected):
    path.write_text(f'{{"w": {text}}}')
    assert_same(cpp.load(path), {"w": expected})


@pytest.mark.parametrize("start", [b"{\0", b"[\0", b"<h", b"\x80\x02", b"\xff\xfe", b"PK"])
def test_a_safetensors_length_that_looks_like_another_format(cpp, path, start):
    length = int.from_bytes(start, "little")
    path.write_bytes(safetensors_bytes({"w": entry([], 0, 4)}, bytes(4), padded_to=length))
    assert_same(cpp.load(path), {"w": torch.tensor(0.0)})


def test_other_zip_archives(messages, path):
    with path.open("wb") as file:
        np.savez(file, w=np.ones(2))
    assert_alike(messages(), "NumPy .npz")
    for name in ("policy.pth", "run/policy.pth"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(name, b"")
        assert_alike(messages(), "unzip it")
    writer = torch._C.PyTorchFileWriter(str(path))
    writer.write_record("archive_format", "pt2", 3)
    writer.write_end_of_file()
    assert_alike(messages(), "torch.export archive or an AOTInductor package")


@pytest.mark.parametrize(
    ("make", "key", "words"),
    [
        (lambda: {"model": A, "x": {"ema": B}}, None, "several state dicts: 'model', 'x.ema'"),
        (lambda: [A] * 60, None, "'49' and 10 more"),
        (lambda: {"model": A, "n": 1}, "net", "no entry 'net': it has 'model', 'n'"),
        (lambda: {"nets": {"a": A}}, "nets.b", "no entry 'nets.b': 'nets' has 'a'"),
        (lambda: A, "model", "Leave key out"),
        (lambda: {"model": A, "n": 1}, "n", "entry 'n' holds no state dict"),
        (lambda: trained()[1].state_dict(), None, "found state (dict), param_groups (list)"),
        (lambda: {"o": trained()[1].state_dict()}, "o", "entry 'o' holds no state dict"),
        (lambda: torch.ones(2), None, "found tensor"),
        (lambda: {"sizes": [1], "lr": 0.1}, None, "sizes (list), lr (float)"),
        (lambda: [torch.ones(1)], None, "expected weights by name, found 0 (tensor)"),
        (lambda: trained()[0], "model", "Leave key out"),
        (lambda: {"w": torch.eye(2).to_sparse()}, None, "'w' is not a dense tensor"),
        (lambda: {"w": torch.ones(1, device="meta")}, None, "'w' is not a dense tensor"),
        (lambda: {"w": torch.empty(1, dtype=torch.bits8)}, None, "unsupported dtype bits8"),
    ],
    ids=short,
)
def test_no_single_state_dict(messages, path, make, key, words):
    torch.save(make(), path)
    assert_alike(messages(key), words)


@pytest.mark.parametrize("suffix", [".safetensors", ".json"])
def test_a_key_for_a_flat_file(messages, path, suffix):
    tb.save_state(A, path.with_suffix(suffix))
    path.with_suffix(suffix).rename(path)
    assert_alike(messages("model"), "Leave key out")


HUGE = b"\x8a\x08" + (2**62).to_bytes(8, "little")


@pytest.mark.parametrize(
    ("record", "change", "words"),
    [
        ("data/0", lambda data: data[:-4], "'w' needs 28 bytes, and its storage has 24"),
        ("data/0", lambda data: None, "'data/0' is missing"),
        ("data.pkl", lambda data: data.replace(b"K\x07\x85", b"J\0\0\0\x7f\x85"), "'w' needs"),
        ("data.pkl", lambda data: data.replace(b"K\x01\x85", HUGE + b"\x85"), "too many bytes"),
        ("data.pkl", lambda data: data.replace(b"K\x01\x85", b"J\xff\xff\xff\xff\x85"), "no valid"),
        ("data.pkl", lambda data: data[:-5], "its pickle ends early"),
        ("byteorder", lambda data: b"big", "big-endian"),
    ],
    ids=short,
)
def test_records_that_disagree(messages, path, record, change, words):
    torch.save({"w": torch.arange(7.0)}, path)
    rewrite(path, record, change)
    assert_alike(messages(), words)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_record_that_declares_more_than_the_file_holds(messages, path, compression):
    torch.save(A, path)
    rewrite(path, "data.pkl", bytes, compression)
    content = bytearray(path.read_bytes())
    size_at = content.rindex(b"model/data/0") - 46 + 24  # in the central directory
    content[size_at : size_at + 4] = (2**31).to_bytes(4, "little")
    path.write_bytes(content)
    assert_alike(messages(), "cannot hold" if compression else "truncated or corrupt")


@pytest.mark.parametrize("size", [16, 127, 128, 191, 192, 300_003])
def test_a_changed_weight_fails_its_checksum(cpp, messages, path, size):
    weights = random.Random(size).randbytes(size)
    torch.save({"w": torch.tensor(list(weights), dtype=torch.uint8)}, path)
    whole = path.read_bytes()
    assert bytes(cpp.load(path)["w"].tolist()) == weights
    for index in (0, size // 2, size - 1):
        content = bytearray(whole)
        content[whole.index(weights) + index] ^= 1
        path.write_bytes(content)
        assert_alike(messages(), "bad CRC-32")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_refused(cpp, path, suffix):
    tb.save_state(A, path.with_suffix(suffix))
    whole = path.with_suffix(suffix).read_bytes().removesuffix(b"\n")
    for length in range(len(whole) - 1, -1, -1 if len(whole) < 200 else -7):
        path.write_bytes(whole[:length])
        with pytest.raises(Refused, match="cannot load .*(truncated|empty|starts with)"):
            cpp.load(path)
