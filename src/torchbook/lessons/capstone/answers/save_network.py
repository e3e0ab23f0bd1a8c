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


# %% right
def save_network(network, path):
    tb.save_state(network, path)


# %% wrong: in another order
def save_network(network, path):
    state = network.state_dict()
    tb.save_state({name: t.t().reshape(t.shape) for name, t in state.items()}, path)


# %% wrong: zip archive
def save_network(network, path):
    torch.save(network.state_dict(), path)


# %% wrong: cannot be read
def save_network(network, path):
    Path(path).write_bytes(b"".join(t.numpy().tobytes() for t in network.state_dict().values()))


# %% wrong: `bias` needs 24 bytes, and has 64
def save_network(network, path):
    header, body = {}, b""
    for name, tensor in network.state_dict().items():
        data = bytes(tensor.contiguous().untyped_storage())
        place = [len(body), len(body) + len(data)]
        header[name] = {"dtype": "F64", "shape": list(tensor.shape), "data_offsets": place}
        body += data
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + body)


# %% wrong: lacks `mean`
def save_network(network, path):
    tb.save_state(dict(network.named_parameters()), path)


# %% wrong: Keep float64
def save_network(network, path):
    tb.save_state({name: t.float() for name, t in network.state_dict().items()}, path)


# %% wrong: changed the network
def save_network(network, path):
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    tb.save_state(network, path)
