# %% right
def take_back(network, path):
    network.load_state_dict(tb.load_state(path))


# %% wrong: unwritten
def take_back(network, path):
    network.state_dict().update(tb.load_state(path))


# %% wrong: new-object
def take_back(network, path):
    network.load_state_dict(tb.load_state(path), assign=True)


# %% wrong: other-memory
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict(keep_vars=True).items():
        tensor.data = saved[name]


# %% wrong: unwritten
def take_back(network, path):
    saved = tb.load_state(path)
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            parameter.copy_(saved[name])


# %% wrong: flattened-copy
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict().items():
        tensor.flatten().copy_(saved[name].flatten())


# %% right
# - tensor.copy_(saved[name])
# + tensor.numpy()[...] = saved[name].numpy()

# %% wrong: other-values
# - saved[name])
# + saved[name].float())

# %% wrong: leaf-write
# - state_dict()
# + state_dict(keep_vars=True)
# %% wrong: indexed-0d
# - tensor.copy_(saved[name])
# + tensor[:] = saved[name]

# %% wrong: requires-grad
# - network.state_dict()
# + network.requires_grad_().state_dict()

# %% wrong: paired-by-place
# - name, tensor in network.state_dict().items()
# + name, tensor in zip(saved, network.state_dict().values())

# %% wrong: mode-changed
# - network.state_dict()
# + network.train().state_dict()

# %% wrong: unwritten
# - tensor.copy_(saved[name])
# + saved[name].copy_(tensor)
