"""C++ save_state: what it refuses, and what a failed save leaves behind."""

import os
import stat

import pytest
import torch
from checkpoints.python_states import SUFFIXES, assert_same
from checkpoints_cpp.cpp_server import Refused

import torchbook as tb

OLD, NEW = {"w": torch.tensor([1.0])}, {"w": torch.arange(5000.0)}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("shortfall", [1, 100, 15_000])
def test_a_full_disk_leaves_the_old_file_whole(cpp, tmp_path, suffix, shortfall):
    path = tmp_path / f"a{suffix}"
    cpp.save(NEW, path)
    room = path.stat().st_size - shortfall
    cpp.save(OLD, path)
    with pytest.raises(Refused, match="cannot save .*Nothing was changed"):
        cpp.save(NEW, path, room=room)
    assert list(tmp_path.iterdir()) == [path]
    assert_same(tb.load_state(path), OLD)


@pytest.mark.parametrize(
    ("state", "name"),
    [
        (OLD, "a.bin"),
        (OLD, "a"),
        (OLD, "absent/a.pt"),
        ({"__metadata__": torch.ones(1)}, "a.safetensors"),
        ({"w": torch.ones(1, dtype=torch.complex128)}, "a.safetensors"),
        ({"w": torch.ones(1, dtype=torch.complex64)}, "a.json"),
        ({"w": torch.ones([1] * 65)}, "a.json"),
    ],
)
def test_refused_in_the_words_of_python(cpp, tmp_path, state, name):
    with pytest.raises((ValueError, OSError)) as in_python:
        tb.save_state(state, tmp_path / name)
    with pytest.raises(Refused) as in_cpp:
        cpp.save(state, tmp_path / name)
    assert str(in_cpp.value) == str(in_python.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ("undefined", "'w' is an undefined tensor"),
        ("meta", "'w' is a meta tensor"),
        ("sparse", "'w' is not a dense tensor"),
        ("quantized", "'w' is a quantized tensor"),
        ("latin-1", "is not valid Unicode"),
        ({"w": torch.empty(1, dtype=torch.float8_e5m2fnuz)}, "unsupported dtype float8_e5m2fnuz"),
    ],
)
def test_tensors_that_no_format_holds(cpp, tmp_path, state, words):
    cpp.save(OLD, tmp_path / "a.pt")
    with pytest.raises(Refused, match=words):
        cpp.save(state, tmp_path / "a.pt")
    assert_same(torch.load(tmp_path / "a.pt"), OLD)


def test_only_stale_drafts_are_removed(cpp, tmp_path):
    kept, stale = [".torchbook-export.json", ".torchbook-draft-live"], ".torchbook-draft-killed"
    for name in [*kept, stale]:
        (tmp_path / name / "new").mkdir(parents=True)
    for name in (kept[0], stale):
        os.utime(tmp_path / name, (0, 0))
    cpp.save(OLD, tmp_path / "a.pt")
    assert set(os.listdir(tmp_path)) == {"a.pt", *kept}


def test_a_folder_in_the_way(cpp, tmp_path):
    (tmp_path / "a.pt").mkdir()
    with pytest.raises(Refused, match="Nothing was changed"):
        cpp.save(OLD, tmp_path / "a.pt")
    assert list(tmp_path.iterdir()) == [tmp_path / "a.pt"]


def test_a_tensor_inside_a_graph_is_saved_without_it(cpp, tmp_path):
    cpp.save("derived", tmp_path / "A.PTH")
    loaded = torch.load(tmp_path / "A.PTH")["w"]
    assert loaded.tolist() == [2, 2] and not loaded.requires_grad


def test_a_link_is_followed_and_permissions_are_kept(cpp, tmp_path):
    link, target = tmp_path / "latest.pt", tmp_path / "epoch.pt"
    link.symlink_to("epoch.pt")
    cpp.save(OLD, link)
    target.chmod(0o640)
    cpp.save(NEW, link)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert_same(torch.load(target), NEW)


def test_a_slice_does_not_carry_its_tensor_into_the_file(cpp, tmp_path):
    state = {"two": NEW["w"][:2], "three": NEW["w"][:3], "later": NEW["w"][100:102]}
    cpp.save(state, tmp_path / "a.pt")
    assert (tmp_path / "a.pt").stat().st_size < NEW["w"].nbytes / 5
    assert_same(torch.load(tmp_path / "a.pt"), state)
