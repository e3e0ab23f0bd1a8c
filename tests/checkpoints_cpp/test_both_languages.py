"""Which tensors load_state returns, from every kind of file. Python and C++ must agree."""

import argparse
import ast
import collections
import json
import os
import pickle
import re
import runpy
import struct
import zipfile

import numpy as np
import pytest
import safetensors.torch
import torch
from checkpoints.python_states import assert_same, rewrite, states, trained
from checkpoints.samples import DATA, HOLDING_A, A, Network, training_checkpoint
from checkpoints_cpp.cpp_server import Refused
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb

pytestmark = pytest.mark.filterwarnings("ignore")
T, LOSS, W = torch.arange(3.0), torch.tensor(0.5), trained()[0].state_dict()
OLD = {"_use_new_zipfile_serialization": False}
Pair = collections.namedtuple("Pair", "first second")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt"


@pytest.fixture(scope="module")
def load(cpp):
    def load(path, key=None):
        try:
            state = tb.load_state(path, key)
        except ValueError as error:
            with pytest.raises(Refused) as in_cpp:
                cpp.load(path, key)
            said = {re.sub(r"corrupt \(.*\)", "", str(each)) for each in (error, in_cpp.value)}
            assert len(said) == 1
            raise
        in_cpp = cpp.load(path, key)
        assert list(in_cpp) == list(state)
        assert_same(in_cpp, state)
        return state

    return load


def lightning():
    best = {"best_model_score": LOSS, "best_k_models": {"epoch=1.ckpt": LOSS, "epoch=2.ckpt": LOSS}}
    return {"epoch": 2, "state_dict": W, "callbacks": {"ModelCheckpoint{'mode': 'min'}": best}}


@pytest.mark.parametrize(
    "make",
    [
        lambda: {**W, "best": np.float64(0.1), "sizes": [1, 2], "config": {"depth": 2}},
        lambda: {**W, "losses": [LOSS, LOSS]},
        lambda: {"model": {**W, "step": 3}},
        lambda: {"policy": dict(W), "loss": LOSS, "rng": torch.get_rng_state()},
        lambda: {"model": trained()[0], "optimizer": trained()[1], "loss": LOSS},
        lambda: {"net": W, "loss": LOSS.clone().requires_grad_(), "train_losses": T},
        lambda: {"net": W, "metrics": {"accuracy": LOSS}, "rng": {"cpu": torch.get_rng_state()}},
        lambda: {"net": W, "order": torch.randperm(3), "config": {"loss": {"weight": [1, 2]}}},
        lambda: {"net": W, "criterion": torch.nn.MSELoss()},
        lambda: argparse.Namespace(weights=W),
        lightning,
    ],
)
def test_bookkeeping_beside_the_weights_is_left_out(load, path, make):
    torch.save(make(), path)
    assert_same(load(path), W)


@pytest.mark.parametrize(
    ("make", "weights"),
    [
        (lambda: {**W, "normalizer": {"mean": T}}, W),
        (lambda: {**A, "normalizer": {"mean": T}}, A),
        (lambda: {**W, "normalizer": torch.nn.BatchNorm1d(1).state_dict()}, W),
        (lambda: {"model": {**A, "norm": {"mean": T}}, "epoch": 1}, A),
        (lambda: {"state_dict": W, "classifier": torch.nn.Linear(1, 1)}, W),
        (lambda: {"agent": argparse.Namespace(net=trained()[0]), "layers": [T]}, W),
        (lambda: {"actor": W, "log_std": torch.nn.Parameter(T), "epoch": 3}, {"log_std": T}),
        (lambda: {"model": W, "log_std": T}, {"log_std": T}),
        (lambda: {"model": W, "loss_scale": torch.nn.Parameter(LOSS)}, {"loss_scale": LOSS}),
        (lambda: {"model": W, "log_alpha": LOSS.clone().requires_grad_()}, {"log_alpha": LOSS}),
    ],
)
def test_a_doubt_is_an_error_whose_keys_work(load, path, make, weights):
    torch.save(make(), path)
    with pytest.raises(ValueError, match="several state dicts") as error:
        load(path)
    keys = ast.literal_eval(re.search(r"dicts: (.*)\. Pass", str(error.value))[1])
    first, _ = (load(path, key) for key in keys)
    assert_same(first, weights)


@pytest.mark.parametrize(
    ("checkpoint", "key", "name"),
    [
        (T, ".", "tensor"),
        ([T], ".", "0"),
        ({"model": W, "mean": T}, "mean", "mean"),
        ({"model": W, "mean": T}, ".", "mean"),
        ({"adam": {"state": {0: {"m": T}}, "param_groups": []}}, "adam.state.0", "m"),
        ({"model": W, "cache": {(1, 2): T}}, "cache", "#0"),
        ({"model": W, "pair": Pair(1, T)}, "pair", "1"),
        ({"model": W, "recent": collections.deque([T])}, "recent.", "0"),
        ({"model": W, "args": argparse.Namespace(mean=T)}, "args", "mean"),
        ({**W, "head._extra_state": {"mean": T}}, "head._extra_state", "mean"),
        ({"state_dict": W, "callbacks": {"EMA": {"mean": T}}}, "callbacks", "mean"),
        (Network(), "plain", "plain"),
    ],
)
def test_every_tensor_has_a_key(load, path, checkpoint, key, name):
    torch.save(checkpoint, path)
    assert_same(load(path, key), {name: T})


@settings(max_examples=20)
@given(state=states, protocol=st.integers(2, 5))
def test_any_state_in_the_format_before_1_6(load, tmp_path_factory, state, protocol):
    path = tmp_path_factory.getbasetemp() / "old.pth"
    torch.save(state, path, pickle_protocol=protocol, **OLD)
    assert_same(load(path), state)


@pytest.mark.parametrize(("checkpoint", "key"), HOLDING_A)
def test_finding_the_entry_in_the_old_format(load, path, checkpoint, key):
    torch.save(checkpoint, path, **OLD)
    assert_same(load(path, key), A)


@pytest.mark.parametrize(
    "beside",
    [{"rng": torch.get_rng_state()}, {"loss": LOSS}, {"metrics": {"accuracy": LOSS}}, {"all": [T]}],
)
def test_bookkeeping_is_never_taken_for_weights(load, path, beside):
    torch.save({"optimizer": trained()[1].state_dict(), "epoch": 3, **beside}, path)
    with pytest.raises(ValueError, match="holds no state dict"):
        load(path)


@pytest.mark.parametrize("convert", [torch.Tensor.numpy, torch.Tensor.tolist])
def test_a_side_entry_does_not_stand_in_for_weights_that_are_not_tensors(load, path, convert):
    weights = {name: convert(t) for name, t in torch.nn.Linear(2, 2).state_dict().items()}
    torch.save({"net": weights, "inputs": {"mean": T}}, path)
    with pytest.raises(ValueError, match="net.weight is an array or a list"):
        load(path)
    assert_same(load(path, "inputs"), {"mean": T})


def test_cpp_passes_over_the_versions_in_json(load, path):
    state = torch.nn.Linear(1, 1).state_dict()
    state._metadata[""]["version"] = 2
    tb.save_state(state, path := path.with_suffix(".json"))
    assert load(path)._metadata == state._metadata


def test_an_old_training_checkpoint_whole_and_cut_short(load, path):
    checkpoint = training_checkpoint() | {"long": "x" * 2**20}
    checkpoint["packed"] = [torch.quantize_per_tensor(T, 0.1, 0, torch.qint32), 1]
    torch.save(checkpoint, path, **OLD)
    assert_same(load(path, "state_dict"), checkpoint["state_dict"])
    torch.save(A, path, **OLD)
    whole = path.read_bytes()
    for length in range(14, len(whole), 3):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated"):
            load(path)


def test_python_2_and_a_storage_that_is_a_view(load, path):
    class Ordered:
        def __reduce__(self):
            return collections.OrderedDict, ([["w", View()]],)

    class View:
        def __reduce__(self):
            return torch._utils._rebuild_tensor, (..., 0, (2,), (1,))

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            if value is ...:
                return "storage", torch.FloatStorage, "7", "cuda:0", 3, ("8", 1, 2)

    with path.open("wb") as file:
        for value in (torch.serialization.MAGIC_NUMBER, 1001, {}, Ordered(), ["7"]):
            Pickler(file, 2).dump(value)
        file.write(struct.pack("<q3f", 3, *T))
    assert_same(load(path), {"w": T[1:]})


@pytest.mark.parametrize("options", [{}, OLD, {"pickle_protocol": 5}])
def test_a_whole_pickled_model(load, path, options):
    model = Network()
    torch.save(model, path, **options)
    assert list(load(path)) == list(model.state_dict())
    assert_same(load(path), model.state_dict())
    assert_same(load(path, "layers"), model.layers.state_dict())


def test_a_whole_graph_module(load, path):
    torch.save(torch.fx.symbolic_trace(trained()[0]), path)
    assert_same(load(path), W)


@pytest.mark.parametrize("name", ["scripted", "traced"])
def test_torchscript(load, name):
    expected = torch.load(DATA / "jit_load.pt")[name]  # what torch.jit.load found in it
    assert list(load(DATA / f"{name}.pt")) == list(expected)
    assert_same(load(DATA / f"{name}.pt"), expected)


def test_what_libtorch_saves_of_a_module_and_of_a_dict(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tb.cpp.run(
        "using namespace torch::nn;"
        "Sequential net(Linear(LinearOptions(2, 3).bias(false)), ReLU(), BatchNorm1d(3));"
        'torch::save(net, "a.pt"); torchbook::save_state(torchbook::state_dict(*net), "b.pt");'
        'c10::Dict<std::string, torch::Tensor> dict; dict.insert("w", torch::ones({1}));'
        "auto bytes = torch::pickle_save(dict);"
        'std::ofstream("c.pt", std::ios::binary).write(bytes.data(), bytes.size());'
    )
    assert_same(load(tmp_path / "c.pt"), A)
    assert_same(load(tmp_path / "a.pt"), torch.load("b.pt"))


@pytest.mark.parametrize("kind", ["model", "scripted", "state"])
def test_packed_weights_are_never_silently_left_out(load, kind):
    with pytest.raises(ValueError, match="'1' is not a dense tensor|_packed_params"):
        load(DATA / f"quantized_{kind}.pt")


def test_tensors_saved_from_xla(load, path):
    class OnXla:
        def __reduce__(self):
            return torch._utils._rebuild_device_tensor_from_cpu_tensor, (T, T.dtype, "xla:0", False)

    torch.save({"w": OnXla()}, path)
    assert_same(load(path), torch.load(path, "cpu"))


def write_shards(folder, save=safetensors.torch.save_file, **moved):
    folder.mkdir()
    weight_map = {name: f"part-{name[0]}" for name in W}
    for shard in set(weight_map.values()):
        save({name: W[name] for name in W if weight_map[name] == shard}, folder / shard)
    index = {"metadata": {"total_size": 1}, "weight_map": weight_map | moved}
    (folder / "model.index.json").write_text(json.dumps(index))
    return folder / "model.index.json"


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_shards_by_their_index_their_folder_or_a_cache_of_links(load, tmp_path, save):
    index = write_shards(tmp_path / "blobs", save)
    (tmp_path / "snapshot").mkdir()
    for name in os.listdir(index.parent):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    for place in (index, index.parent, tmp_path / "snapshot"):
        assert_same(load(place), W)
    (index.parent / "model.index.fp16.json").touch()
    assert_same(load(index.parent), W)
    (index.parent / "other.index.json").touch()
    with pytest.raises(ValueError, match="several indexes: 'model.index.json', 'other"):
        load(index.parent)


def test_a_variant_whose_shards_link_onward_into_a_shared_folder(load, tmp_path):
    index = write_shards(snapshot := tmp_path / "snapshot")
    index.rename(snapshot / "model.safetensors.index.fp16.json")
    for shard in list(snapshot.glob("part-*")):
        shard.symlink_to(shard.rename(tmp_path / shard.name))
    assert_same(load(snapshot), W)


def test_a_distributed_checkpoint_is_named_and_the_advice_works(load, tmp_path, path, monkeypatch):
    import torch.distributed.checkpoint as dcp

    dcp.save({"model": W}, checkpoint_id=tmp_path)
    for place in (tmp_path, tmp_path / "__0_0.distcp"):
        with pytest.raises(ValueError, match="written by torch.distributed.checkpoint") as error:
            load(place)
    module, mode = re.search(r"python -m (\S+) (\S+) FOLDER FILE", str(error.value)).groups()
    monkeypatch.setattr("sys.argv", [module, mode, str(tmp_path), str(path)])
    runpy.run_module(module, run_name="__main__")
    assert_same(load(path), W)


@pytest.mark.parametrize(
    ("shard", "words"),
    [
        ("../outside.pt", "outside the index's folder"),
        ("{}/outside.pt", "outside the index's folder"),
        ("absent", "the shard 'absent' is missing"),
        ("part-0", "puts 'w' in the shard 'part-0', which does not hold it"),
        ("model.index.json", "found another index"),
        ("empty", "in the shard 'empty', the file is empty"),
        ("a\0b", "a file's name for each tensor"),
    ],
)
def test_a_bad_index(load, tmp_path, shard, words):
    torch.save(A, tmp_path / "outside.pt")
    index = write_shards(tmp_path / "out", w=shard.format(tmp_path))
    (index.parent / "empty").touch()
    with pytest.raises(ValueError, match=words):
        load(index)


def test_small_files_that_ask_for_endless_work(load, path):
    torch.save(A, path)
    rewrite(path, "data.pkl", lambda _: b"](" + b"}" * 3_000_000 + b"e.", zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match=f"more than {100_000 + 4 * path.stat().st_size} steps"):
        load(path)
    model = torch.nn.Linear(1, 1)
    for _ in range(40):
        model = torch.nn.Sequential(model, model)
    torch.save(model, path)
    with pytest.raises(ValueError, match="steps to read"):
        load(path)


def test_json_beyond_the_limit(load, path):
    path.write_text('{"w": ')
    os.truncate(path, 2_000_000_001)
    with pytest.raises(ValueError, match="larger than 2 GB"):
        load(path)
