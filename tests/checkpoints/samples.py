"""What the files hold that both the Python and the C++ reader are tried on."""

import argparse
import collections
import gzip
import json
import math
import pathlib
import pickle

import numpy as np
import torch
from checkpoints.python_states import trained

A, B = {"w": torch.tensor([1.0])}, {"w": torch.tensor([2.0])}

# What torch.jit and torch.ao wrote with torch 2.13, since later versions of torch cannot.
DATA = pathlib.Path(__file__).with_name("data")


class Attributes(dict):
    pass


class Network(torch.nn.Module):
    """It has each kind of member that a state dict holds or leaves out."""

    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(3, 3, False), torch.nn.BatchNorm1d(3))
        self.rnn, self.again, self.act = torch.nn.GRU(3, 2), self.layers, torch.nn.ReLU()
        self.register_module("absent", None)
        self.größe, self.plain = torch.nn.Parameter(torch.rand(1)), torch.arange(3.0)
        self.register_buffer("kept", torch.rand(1))
        self.register_buffer("scratch", torch.rand(1), persistent=False)

    def forward(self, x):
        return self.layers(x) + self.plain


def nested(levels):
    return A if levels == 1 else {"inner": nested(levels - 1)}


def repeating():
    doubled, loop = [], []
    for _ in range(60):
        doubled = [doubled, doubled]
    loop.append(loop)
    return {"doubled": doubled, "loop": loop, "model": A}


def training_checkpoint():
    model, optimizer = trained()
    return {
        "epoch": 3,
        "loss": torch.tensor(0.5),
        "optimizer_states": [optimizer.state_dict()],
        "schedule": torch.optim.lr_scheduler.MultiStepLR(optimizer, [2]).state_dict(),
        "callbacks": {"best": {"score": torch.tensor(0.5), "path": "best.ckpt"}},
        "arguments": argparse.Namespace(folder=pathlib.Path("runs"), tags={"a"}, seed=2**80),
        "numpy": (np.float64(0.1), np.arange(3), b"bytes", collections.deque([1]), {(1, 2): 3}),
        "others": [frozenset("ab"), bytearray(300), -(2**40), 1j, range(3), torch.Size([2]), len],
        "state_dict": model.state_dict(),
    }


def safetensors_bytes(header, data=b"", padded_to=0):
    text = json.dumps(header).encode().ljust(padded_to)
    return len(text).to_bytes(8, "little") + text + data


def entry(shape, start, end, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


# A checkpoint, and the key that finds A in it.
HOLDING_A = [
    ({"model": B, "ema": A}, "ema"),
    ({"nets": {"actor": B, "critic": A}}, "nets.critic"),
    ({"nets": {"v1": B}, "nets.v1.5": {"best": A, "last": B}}, "nets.v1.5.best"),
    ([B, A], "1"),
    ({7: A, -8: B}, "7"),
    ((A, 3), None),
    ({"ema": {"decay": 0.99, "module": A}, "model": B}, "ema"),
    ({**A, "epoch": 9, "name": "run", "best": None}, None),
    ({"model": {**A, "head._extra_state": {"version": 2}}, "empty": {}}, None),
    (Attributes(model=Attributes(A)), None),
    (nested(100), None),
    (repeating(), None),
]

HANDWRITTEN_JSON = [
    ("[[2], [1, 2.5]]", torch.tensor([1.0, 2.5])),
    ("[[2], [-1, 9007199254740993]]", torch.tensor([-1, 2**53 + 1])),
    ("[[2], [true, false]]", torch.tensor([True, False])),
    ("[[], -7]", torch.tensor(-7)),
    ("[[2, 0], [[], []]]", torch.empty(2, 0)),
    ("[[0, 3], []]", torch.empty(0, 3)),
    ('[[3], [NaN,-Infinity,"Infinity"]]', torch.tensor([math.nan, -math.inf, math.inf])),
    ('[[2], [3.0, -1E2], "torch.int8"]', torch.tensor([3, -100], dtype=torch.int8)),
    ('[[1], [100000000000000000000], "float32"]', torch.tensor([1e20])),
    ("[[2], [1.0, 2.0]]", torch.tensor([1.0, 2.0])),
    ('[[3], [NaN, -Infinity, "Infinity"]]', torch.tensor([math.nan, -math.inf, math.inf])),
    ('[[2], [3.0, 1e2], "int8"]', torch.tensor([3, 100], dtype=torch.int8)),
]

# JSON that is refused, and words that the error must have.
WRONG_JSON = [
    ('{"w": [[3], [1, 2]]}', "'w' do not match its shape [3]"),
    ('{"w": [[2, 2], [[1, 2, 3], [4]]]}', "do not match its shape [2, 2]"),
    ('{"w": [[2, 2], [1, 2, 3, 4]]}', "do not match its shape [2, 2]"),
    ('{"w": [[2], 1]}', "do not match its shape [2]"),
    ('{"w": [[1000000, 1000000], []]}', "do not match its shape"),
    ('{"w": [[], [1]]}', "'w' holds [1]"),
    ('{"w": [[2], [1, null]]}', "'w' holds null"),
    ('{"w": [[2], [1, "2"]]}', "'w' holds \"2\""),
    ('{"w": [[1], [{}]]}', "'w' holds {}"),
    ('{"w": [[2], [1, true]]}', "true, which does not fit float32"),
    ('{"w": [[1], [1], "bool"]}', "1, which does not fit bool"),
    ('{"w": [[1], [300], "uint8"]}', "300, which does not fit uint8"),
    ('{"w": [[1], [-1], "uint64"]}', "-1, which does not fit uint64"),
    ('{"w": [[1], [1.5], "int64"]}', "1.5, which does not fit int64"),
    ('{"w": [[1], [NaN], "int64"]}', "does not fit int64"),
    ('{"w": [[1], [9223372036854775808]]}', "does not fit int64"),
    ('{"w": [[1], [1e39]]}', "does not fit float32"),
    ('{"w": [[1], [131072], "float16"]}', "does not fit float16"),
    ('{"w": [[1], [1000], "float8_e4m3fn"]}', "does not fit float8_e4m3fn"),
    ('{"w": [[1], [1], "float"]}', "the dtype of 'w' to be one of float64, "),
    ('{"w": [[1], [1], "complex64"]}', "the dtype of 'w'"),
    ('{"w": [[-1], []]}', "'w' is not [shape, values]"),
    ('{"w": [[1.0], [2]]}', "'w' is not [shape, values]"),
    ('{"w": [1.0, 2.0]}', "'w' is not [shape, values]"),
    ('{"hidden_size": 768}', "'hidden_size' is not [shape, values]"),
    ("[1, 2]", "a list where an object was expected"),
    ('{"w": [[], 1], "w": [[], 2]}', "'w' appears twice"),
    ('{"w": [[3],\n\n[1,, 2]]}', "line 3"),
    ('{"w": [[2], [nan, 2]]}', "truncated or corrupt"),
    ('{"w": [[], 1]} {}', "truncated or corrupt"),
    ('{"w": [[], 1]}\0{}', "truncated or corrupt"),
    ('{"w": [[1], ' + "[" * 200_000, "more than 64 levels"),
    (f'{{"w": [{[1] * 65}, 1]}}', "more than 64 levels"),
]

# Files that are no checkpoint, and words that the error must have.
OTHER_CONTENT = [
    (b"", "the file is empty"),
    (b" \n", "truncated or corrupt"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
    (b"\n<!DOCTYPE html><title>404</title>", "HTML"),
    (b"\xef\xbb\xbf<html>", "HTML"),
    (pickle.dumps({"w": [1.0]}), "plain pickle"),
    (gzip.compress(b"weights", mtime=0), "Unpack it if it is compressed"),
    ((100_000_001).to_bytes(8, "little") + b"{}", "truncated or corrupt"),
    ((500).to_bytes(8, "little") + b"{}", "truncated or corrupt"),
]
