# %% right
import torchbook as tb


def save_network(network, path):
    tb.save_state(network, path)


# %% wrong: transposed
import torchbook as tb


def save_network(network, path):
    state = network.state_dict()
    tb.save_state({name: t.t().reshape(t.shape) for name, t in state.items()}, path)


# %% wrong: zip
def save_network(network, path):
    torch.save(network.state_dict(), path)


# %% wrong: unreadable
def save_network(network, path):
    Path(path).write_bytes(b"".join(t.numpy().tobytes() for t in network.state_dict().values()))


# %% wrong: whole-block
def save_network(network, path):
    header, body = {}, b""
    for name, tensor in network.state_dict().items():
        data = bytes(tensor.contiguous().untyped_storage())
        place = [len(body), len(body) + len(data)]
        header[name] = {"dtype": "F64", "shape": list(tensor.shape), "data_offsets": place}
        body += data
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + body)


# %% wrong: keys
import torchbook as tb


def save_network(network, path):
    tb.save_state(dict(network.named_parameters()), path)


# %% wrong: dtype
import torchbook as tb


def save_network(network, path):
    tb.save_state({name: t.float() for name, t in network.state_dict().items()}, path)


# %% wrong: network-changed
import torchbook as tb


def save_network(network, path):
    for parameter in network.parameters():
        parameter.data = parameter.data.contiguous()
    tb.save_state(network, path)


# %% right
# - tensor.numpy().tobytes()
# + __import__("struct").pack(f"<{tensor.numel()}d", *tensor.flatten().tolist())

# %% wrong: memory-order
# - tobytes()
# + tobytes("A")

# %% wrong: keys
# - network.state_dict().items()
# + [*network.named_parameters(), *network.named_buffers()]
# - tensor.numpy()
# + tensor.detach().numpy()


# %% wrong: tied-refused
from safetensors.torch import save_file


def save_network(network, path):
    save_file({name: t.contiguous() for name, t in network.state_dict().items()}, path)


# %% wrong: transposed
# - tensor.numpy()
# + tensor.t().numpy()

# %% wrong: mode-changed
# - network.state_dict()
# + network.eval().state_dict()

# %% wrong: grad-changed
# - header, body = {}, b""
# + header, body = {}, b""; network.zero_grad()

# %% wrong: buffer-missing
# - network.state_dict().items()
# + ((k, p.detach()) for k, p in network.named_parameters())

# %% wrong: tie-missing
# - network.state_dict().items()
# + ((k, t.detach()) for k, t in [*network.named_parameters(), *network.named_buffers()])

# %% wrong: frozen-skipped
# - network.state_dict().items()
# + ((k, t.detach()) for k, t in network.state_dict(keep_vars=True).items() if t.requires_grad or k == "mean")
