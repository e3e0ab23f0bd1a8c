"""Files that are not checkpoints, or no longer whole, get a message that says what they are."""

import os
import random
import shutil

import pytest
import safetensors.torch
import torch
from checkpoints.python_states import SUFFIXES, assert_same, rewrite, trained
from checkpoints.samples import DATA, OTHER_CONTENT, entry, safetensors_bytes

import torchbook as tb

STATE = {"w": torch.arange(3.0)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *OTHER_CONTENT,
        (b"Entry not found", "starts with 'Entry not found'"),
        (safetensors_bytes({"w": entry([2**40], 0, 2**42)}, bytes(4)), "truncated or corrupt"),
        (safetensors_bytes({"w": entry([2], 0, 4)}, bytes(4)), "truncated or corrupt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_content(tmp_path, content, words):
    (tmp_path / "model.pt").write_bytes(content)
    with pytest.raises(ValueError, match=f"cannot load .*model.pt.*{words}"):
        tb.load_state(tmp_path / "model.pt")


def test_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.pt.*no such file"):
        tb.load_state(tmp_path / "absent.pt")
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        tb.load_state(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="it is a pipe"):
        tb.load_state(tmp_path / "pipe")


@pytest.mark.parametrize("start", [b"{\0", b"[\0", b"<h", b"\x80\x02", b"\x1f\x8b", b"PK"])
def test_a_safetensors_length_that_looks_like_another_format(tmp_path, start):
    length = int.from_bytes(start, "little")
    content = safetensors_bytes({"w": entry([], 0, 4)}, bytes(4), padded_to=length)
    (tmp_path / "a").write_bytes(content)
    assert_same(tb.load_state(tmp_path / "a"), {"w": torch.tensor(0.0)})


def test_a_key_for_a_flat_file(tmp_path):
    safetensors.torch.save_file(STATE, tmp_path / "a.bin")
    assert_same(tb.load_state(tmp_path / "a.bin"), STATE)
    with pytest.raises(ValueError, match="Leave key out"):
        tb.load_state(tmp_path / "a.bin", key="model")
    with pytest.raises(TypeError, match="key must be a string"):
        tb.load_state(tmp_path / "a.bin", key=0)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    tb.save_state(STATE, path)
    whole = path.read_bytes().removesuffix(b"\n")
    for length in range(len(whole) - 1, -1, -1 if len(whole) < 200 else -7):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cannot load .*(truncated|empty|starts with)"):
            tb.load_state(path)


def write_sample(path, kind):
    model = trained()[0]
    if kind in SUFFIXES:
        tb.save_state(model, path.with_suffix(kind))
        path.with_suffix(kind).rename(path)
    elif kind == "script":
        shutil.copy(DATA / "scripted.pt", path)
    else:
        torch.save(model, path, _use_new_zipfile_serialization=kind != "old model")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "record"),
    [
        *((kind, None) for kind in [*SUFFIXES, "old model"]),
        *((kind, "data.pkl") for kind in [".pt", "model", "script"]),
        ("script", "batchnorm.py"),
    ],
)
def test_random_damage_gives_tensors_or_a_message(tmp_path, kind, record):
    generator = random.Random(0)

    def damage(data):
        data = bytearray(data)
        for _ in range(generator.randint(1, 3)):
            new = generator.choice([generator.randrange(256), generator.choice(data), 0, 255])
            data[generator.randrange(len(data))] = new
        return bytes(data)

    write_sample(path := tmp_path / "a", kind)
    whole, refused = path.read_bytes(), 0
    for _ in range(150):
        path.write_bytes(damage(whole) if record is None else whole)
        if record:
            rewrite(path, record, damage)
        try:
            assert all(type(tensor) is torch.Tensor for tensor in tb.load_state(path).values())
        except ValueError as error:
            assert str(error).startswith("cannot load")
            refused += 1
    assert 0 < refused < 150
