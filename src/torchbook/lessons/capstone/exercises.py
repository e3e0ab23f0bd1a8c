import contextlib
import json
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from ...checkpoints import save_state
from ...memory import relation
from ...practice import Exercises, Wrong, require

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]


def _networks() -> Iterator[nn.Module]:
    """Float64 modules, from plain ones to ones whose tensors lie oddly in memory."""
    yield nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2)).double()
    for rows, columns in [(5, 3), (4, 4)]:
        layer = nn.Linear(columns, rows).double()
        layer.weight = nn.Parameter(torch.randn(columns, rows, dtype=torch.float64).t())
        yield layer
    layer = nn.Linear(2, 3).double()
    layer.bias = nn.Parameter(torch.randn(8, dtype=torch.float64)[2:5])
    layer.gain = nn.Parameter(torch.randn((), dtype=torch.float64))
    layer.register_buffer("mean", torch.randn(4, dtype=torch.float64))
    yield layer


def _written(path: Path) -> dict[str, torch.Tensor]:
    require(path.exists(), "There is no file at `path`.")
    data = path.read_bytes()
    require(
        not data.startswith(b"PK\x03\x04"),
        "The file is a zip archive, as `torch.save` writes. It should be a safetensors file.",
    )
    try:
        return safetensors.torch.load(data)
    except safetensors.SafetensorError as error:
        raise Wrong(f"The file cannot be read as safetensors. {_surplus(data) or error}") from None


def _surplus(data: bytes) -> str:
    """Names the first float64 tensor that has more bytes than its shape needs, if there is one."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        for name, entry in header.items():
            (start, end), needed = entry["data_offsets"], 8 * math.prod(entry["shape"])
            if end - start > needed:
                return (
                    f"`{name}` needs {needed} bytes, and has {end - start}. A view can be "
                    "contiguous and still cover only a part of its block."
                )
    return ""


@EXERCISES.python(
    "save_network",
    title="Writing the checkpoint",
    hints=[
        "Save a fresh `Net()`, read the file with `tb.load_state`, and give both to `tb.compare`. "
        "Which tensors made the trip, and which did not?",
        "Look at the strides of the one that did not, and at those of its clone. Then see "
        '"The order of the elements" in lesson 3.',
        "A safetensors file holds each tensor row by row. `clone` keeps the layout that it finds, "
        "while NumPy's `tobytes` follows the strides.",
    ],
    explanation="This was lesson 3's fault. `torch.linalg.qr` returns its result column by "
    "column, and `clone` keeps that layout, so `hidden.weight` was written in one order and read "
    "in another. The file had the right names, shapes and size, and no reader could object.",
)
def save_network(answer: Answer) -> None:
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network in _networks():
            views = network.state_dict()
            expected = {name: tensor.clone() for name, tensor in views.items()}
            answer(network, str(path))
            found, after = _written(path), network.state_dict()
            for name, tensor in expected.items():
                require(
                    relation(after[name], views[name]) == "overlap" and after[name].equal(tensor),
                    f"Saving changed the network's `{name}`. Leave its values and memory alone.",
                )
                _require_saved(name, tensor, found)
            extra = sorted(found.keys() - expected.keys())
            require(not extra, f"The file has keys that the network lacks: {extra}.")


def _require_saved(name: str, tensor: torch.Tensor, found: dict[str, torch.Tensor]) -> None:
    require(name in found, f"The file lacks `{name}`. Save the whole state dict, buffers too.")
    saved = found[name]
    require(saved.dtype == tensor.dtype, f"`{name}` came back as {saved.dtype}. Keep float64.")
    require(
        saved.shape == tensor.shape,
        f"`{name}` has shape {tuple(tensor.shape)}, and came back as {tuple(saved.shape)}.",
    )
    require(
        saved.flatten().sort().values.equal(tensor.flatten().sort().values),
        f"`{name}` came back with other numbers than the network has.",
    )
    layout = "It lies row by row" if tensor.is_contiguous() else "It is not contiguous"
    require(
        saved.equal(tensor),
        f"In one of the check's networks, `{name}` came back with the right numbers in another "
        f"order. {layout}, with strides {tensor.stride()}. A reader takes the bytes row by row.",
    )


EXERCISES.cpp(
    "noise_level",
    title="The noise level in C++",
    hints=[
        "With the other parts sound, the curves part in the middle of an epoch, when nothing "
        "special happens in the code. From a fresh `start()`, train in Python for 3 epochs and "
        "then for one more, and print `model.noise()` each time.",
        "Load `log_data` with the logarithm of each of those two levels, and print `forward()` "
        'and its gradient. Then see "What a clamp does" in lesson 4.',
        "A level below 1 has a negative logarithm. `exp` keeps the level positive by itself.",
    ],
    explanation="This was lesson 4's fault. The floor was meant for the level, and was put on "
    "its logarithm, where it is a floor of 1. Above 1 the module was exact, so a quick test would "
    "pass; below it the level stuck, with no gradient. The raw value is free, and needs no bound.",
)
EXERCISES.cpp(
    "restore_networks",
    title="Restoring the networks",
    hints=[
        "With the other parts sound, only the held-out loss is wrong, and it is too good. Restore "
        "both files in a probe, and print one weight of each network.",
        "Ask `is_alias_of` about those two weights. How many times does the function construct "
        "a `Net`? Lesson 2 shows what copying a module holder does.",
        "`std::vector<T>(n, value)` makes `n` copies of one value. Make a new `Net` for each path.",
    ],
    explanation="This was lesson 2's fault. The vector was filled with copies of one holder, "
    "like `[Net()] * 2` in Python, so the model and its average were one. The model was "
    "loaded last and trained as it should, while the average was no average at all.",
)
EXERCISES.cpp(
    "training_rows",
    title="The order of the rows",
    hints=[
        "With the other parts sound, the first C++ epoch is right and the second is not. In a "
        "probe, print what a loader delivers in each of three epochs.",
        "As in lesson 5, the loader holds a copy of the data set. Both start with handles to one "
        "tensor. Do they still, after `set_epoch`?",
        "Write the new order into the tensor that both hold.",
    ],
    explanation="This was lesson 5's fault. `make_data_loader` copied the data set, and the two "
    "copies did share `order`, until `set_epoch` pointed one handle at a new tensor. The loader "
    "kept the old one, and repeated its first epoch. A write reaches both.",
)


@EXERCISES.python(
    "take_back",
    title="Taking the weights back",
    hints=[
        "With the other parts sound, the loss jumps back to where it was when the job left "
        "Python. After a call, give the network and `tb.load_state(path)` to `tb.compare`.",
        "Take `tensor = layer.state_dict()['bias']` from a small layer, and draw both with "
        "`tb.show`, before and after `tensor.data = torch.zeros_like(tensor)`.",
        'See "`set_data` changes the object" in lesson 1. Which call writes into memory?',
    ],
    explanation="This was lesson 1's fault. A state dict holds new tensor objects over the "
    "network's memory. Assigning to `.data` pointed each of those objects at other memory, and "
    "wrote nothing, so three epochs of training were dropped. `copy_` writes, for every holder.",
)
def take_back(answer: Answer) -> None:
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network in _networks():
            objects, views = network.state_dict(keep_vars=True), network.state_dict()
            old = {name: tensor.clone() for name, tensor in views.items()}
            saved = {name: torch.randn_like(tensor) for name, tensor in views.items()}
            save_state(saved, path)
            answer(network, str(path))
            after = network.state_dict(keep_vars=True)
            require(after.keys() == old.keys(), "The network's state dict has other keys now.")
            for name, tensor in after.items():
                is_parameter = isinstance(objects[name], nn.Parameter)
                subject = f"The {'parameter' if is_parameter else 'buffer'} `{name}`"
                layout = "" if views[name].is_contiguous() else ", which is not contiguous,"
                require(
                    not tensor.equal(old[name]),
                    f"{subject}{layout} still has its old values. Nothing wrote to its memory.",
                )
                require(
                    tensor.equal(saved[name]), f"{subject} changed, but not to the file's values."
                )
                require(
                    tensor is objects[name],
                    f"{subject} has the right values, in a new tensor object. The job's optimizer "
                    "still holds the old one, so training would stop.",
                )
                require(
                    relation(tensor, views[name]) == "overlap",
                    f"{subject} has the right values, but was pointed at other memory. A view or "
                    "a state dict taken earlier still sees the old values.",
                )
                require(tensor.requires_grad or not is_parameter, f"{subject} needs its gradient.")
