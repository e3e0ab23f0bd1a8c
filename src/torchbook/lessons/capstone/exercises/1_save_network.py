# %% hints
# - Save a fresh `Net()`, read the file with `tb.load_state`, and give both to `tb.compare`. Which
#   tensors made the trip, and which did not?
# - Look at the strides of the one that did not, and at those of its clone. Then see "The order of
#   the elements" in lesson 3.
# - A safetensors file holds each tensor row by row. `clone` keeps the layout that it finds, while
#   NumPy's `tobytes` follows the strides.
# %% explanation
# This was lesson 3's fault. `torch.linalg.qr` returns its result column by column, and `clone`
# keeps that layout, so `hidden.weight` was written in one order and read in another. The file had
# the right names, shapes and size, and no reader could object.

# %% given
import json
from pathlib import Path

import torch


# %% starter
def save_network(network, path):
    header, body = {}, b""
    for name, tensor in network.state_dict().items():
        data = bytes(tensor.clone().untyped_storage())  # a block that holds nothing else
        place = [len(body), len(body) + len(data)]
        header[name] = {"dtype": "F64", "shape": list(tensor.shape), "data_offsets": place}
        body += data
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + body)


# %% solution
def save_network(network, path):
    header, body = {}, b""
    for name, tensor in network.state_dict().items():
        data = tensor.numpy().tobytes()  # row by row, whatever the strides
        place = [len(body), len(body) + len(data)]
        header[name] = {"dtype": "F64", "shape": list(tensor.shape), "data_offsets": place}
        body += data
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + body)


# %% check
import contextlib
import math
import tempfile

import safetensors.torch

from ....memory import relation
from ....practice import Wrong, require
from . import Answer, shared_networks


def check(answer: Answer) -> None:
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network in shared_networks():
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
