# %% hints
# - Save a fresh `Net()`, read the file with `tb.load_state`, and give both to `tb.compare`. Which
#   tensors made the trip, and which did not?
# - Look at the strides of the one that did not, and at those of its clone. Then see "The order of
#   the elements" in lesson 3, part 3.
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

import torchbook as tb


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

from torchbook.lab.kit import Trial, Wrong, expect, memory, require, unchanged

from . import networks


def check(answer: Trial) -> None:
    mistake = (
        "[tied-refused] The writer refuses tensors that share memory. Give each name bytes of "
        "its own."
    )
    answer.explain({"tensors share memory": mistake})
    tied = torch.nn.Sequential(*[torch.nn.Linear(2, 2).double()] * 2)
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network, note in [*networks(), (tied, "network has one Linear under two names")]:
            views = network.state_dict()
            expected = {name: tensor.clone() for name, tensor in views.items()}
            for parameter in network.parameters():
                parameter.grad = torch.ones_like(parameter)
            kept = unchanged(network=network)
            answer(network, str(path), note=note)
            kept()
            found, after = _written(path), network.state_dict()
            mistake = "[keys] The file's keys are not those of the state dict."
            for name in sorted(expected.keys() - found.keys())[:1]:
                if name in dict(network.named_buffers()):
                    mistake += f" [buffer-missing] `{name}` is a buffer, and is state too."
                elif name not in dict(network.named_parameters()):
                    mistake += f" [tie-missing] `{name}` is tied, and each name needs an entry."
                elif not network.get_parameter(name).requires_grad:
                    mistake += f" [frozen-skipped] `{name}` is frozen, and is state too."
            expect(sorted(found), sorted(expected), mistake)
            for name, tensor in expected.items():
                mistake = (
                    f"[network-changed] Saving changed the network's `{name}`. Leave its values "
                    "and memory alone."
                )
                expect(after[name], tensor, mistake, of=f"After saving, the network's `{name}`")
                memory(True, mistake, now=after[name], before=views[name])
                mistake = (
                    f"[other-values] `{name}` came back with other numbers than the network has."
                )
                if sorted(found[name].flatten().tolist()) == sorted(tensor.flatten().tolist()):
                    mistake = f"`{name}` came back with the right numbers in another order. " + (
                        "[transposed] It already lies row by row, as a reader takes it. Was it "
                        "transposed?"
                        if tensor.is_contiguous()
                        else f"[memory-order] Its strides are {tensor.stride()}, and a reader "
                        "goes row by row."
                    )
                expect(found[name], tensor, mistake, of=f"In the file, `{name}`")


def _written(path: Path) -> dict[str, torch.Tensor]:
    expected = "a safetensors file"
    require(path.exists(), "[no-file] There is no file at `path`.", expected, "no file")
    data = path.read_bytes()
    mistake = "[zip] The file is a zip archive, as `torch.save` writes."
    require(not data.startswith(b"PK\x03\x04"), mistake, expected, data[:16])
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        for name, entry in header.items():
            (start, end), needed = entry["data_offsets"], 8 * math.prod(entry["shape"])
            mistake = (
                f"[byte-count] `{name}` has the wrong number of bytes for its shape, in float64."
            )
            if end - start > needed:
                mistake += (
                    " [whole-block] A view can be contiguous and still cover only a part of its "
                    "block."
                )
            elif 2 * (end - start) == needed:
                mistake += " [float32] It has 4 for each value, as after a conversion to float32."
            require(entry["dtype"] != "F64" or end - start == needed, mistake, needed, end - start)
    try:
        return safetensors.torch.load(data)
    except safetensors.SafetensorError as error:
        raise Wrong(
            "[unreadable] The file cannot be read as safetensors.", expected, str(error)
        ) from None
