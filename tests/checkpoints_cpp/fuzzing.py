"""Build fuzz.cpp and its seed files. As a program, fuzz with clang's libFuzzer for SECONDS:

python tests/checkpoints_cpp/fuzzing.py SECONDS FOLDER
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import torch

import torchbook as tb
from torchbook.lab.cpp import toolchain

SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def build(folder, *flags):
    tools = toolchain.find()
    if "ziglang" in tools.version:  # which comes without the sanitizers' libraries
        with mock.patch.dict(os.environ, CXX="g++"):
            tools = toolchain.find()
    sources = [
        f"-I{toolchain.INCLUDE.parent / 'lib/checkpoints'}",
        Path(__file__).with_name("fuzz.cpp"),
    ]
    command = [*tools.compile, "-g1", "-D_GLIBCXX_ASSERTIONS", *SANITIZERS, *flags, *sources]
    subprocess.run([*command, *tools.link_torch, "-o", folder / "fuzz"], check=True)
    return folder / "fuzz"


def environment(folder):
    # libtorch's zip reader leaks if its constructor throws, and asks for as much memory as the
    # archive's version record declares. Neither is in the code under test.
    (folder / "leaks.txt").write_text("leak:libtorch_cpu\n")
    return os.environ | {
        "ASAN_OPTIONS": "allocator_may_return_null=1",
        "LSAN_OPTIONS": f"suppressions='{folder / 'leaks.txt'}':print_suppressions=0",
    }


def write_seeds(folder):
    """Sound files of each kind. A bare pickle stands for an archive that holds it."""
    folder.mkdir(exist_ok=True)
    base = torch.arange(12.0)
    state = {
        "window": base[2:8].view(2, 3).t(),
        "größe": torch.tensor([math.nan, -math.inf, 0.5], dtype=torch.bfloat16),
        "steps": torch.tensor(-7),
        "mask": torch.tensor([[True], [False]]),
        "codes": torch.tensor([65535], dtype=torch.uint16),
        "empty": torch.empty(2, 0),
    }
    for suffix in (".pt", ".safetensors", ".json"):
        tb.save_state(state, folder / f"state{suffix}")
    by_hand = json.dumps({name: [t.shape, t.tolist()] for name, t in state.items()})
    (folder / "by_hand.json").write_text(by_hand)
    (folder / "utf16.json").write_text(by_hand, encoding="utf-16")
    with (
        zipfile.ZipFile(folder / "state.pt") as stored,
        zipfile.ZipFile(folder / "deflated.pt", "w") as deflated,
    ):
        for name in stored.namelist():
            deflated.writestr(zipfile.ZipInfo(name), stored.read(name), zipfile.ZIP_DEFLATED)
    marked = torch.nn.Buffer(torch.tensor([1j]).conj())
    checkpoint = {
        "nets": [{**state, "bias": torch.nn.Parameter(base), "marked": marked}],
        "optimizer": {"state": {0: {"step": torch.tensor(1.0)}}, "param_groups": [{"lr": 0.1}]},
        "arguments": argparse.Namespace(seed=2**80, tags={"a"}),
    }
    for protocol in (2, 5):
        path = folder / f"protocol{protocol}.pkl"
        torch.save(checkpoint, path, pickle_protocol=protocol)
        with zipfile.ZipFile(path) as archive:
            pickle = archive.read(f"{path.stem}/data.pkl")
        path.write_bytes(pickle)
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(2))
    for name, value in {"old_checkpoint.pt": checkpoint, "old_model.pt": model}.items():
        torch.save(value, folder / name, _use_new_zipfile_serialization=False)
    (folder / "script.pkl").write_bytes(script_seed())
    shutil.copy(folder / "state.pt", folder.parent / "shard")  # the fuzzer runs in that folder
    index = {"metadata": {}, "weight_map": {"window": "shard", "mask": "shard"}}
    (folder / "index.json").write_text(json.dumps(index))
    return sorted(folder.iterdir())


def script_seed():
    """A TorchScript module's pickle and then its code, with every class in one file."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "checkpoints/data/scripted.pt") as archive:
        code = [archive.read(name)[:300] for name in archive.namelist() if name.endswith(".py")]
        pickle = re.sub(rb"c__torch__[\w.]*\n", b"c__torch__\n", archive.read("scripted/data.pkl"))
    return b"\n".join([pickle, *code])


if __name__ == "__main__":
    seconds, work = int(sys.argv[1]), Path(sys.argv[2]).absolute()
    work.mkdir(parents=True, exist_ok=True)
    write_seeds(work / "corpus")
    program = build(work, "-O1", "-DWITH_LIBFUZZER", "-fsanitize=fuzzer")
    options = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=1000000"]
    sys.exit(subprocess.call([program, *options, "corpus"], cwd=work, env=environment(work)))
