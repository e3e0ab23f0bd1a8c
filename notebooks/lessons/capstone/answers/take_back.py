# %% right
def take_back(network, path):
    network.load_state_dict(tb.load_state(path))


# %% wrong: still has its old values
def take_back(network, path):
    network.state_dict().update(tb.load_state(path))


# %% wrong: new tensor object
def take_back(network, path):
    network.load_state_dict(tb.load_state(path), assign=True)


# %% wrong: other memory
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict(keep_vars=True).items():
        tensor.data = saved[name]


# %% wrong: The buffer `mean`
def take_back(network, path):
    saved = tb.load_state(path)
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            parameter.copy_(saved[name])


# %% wrong: is not contiguous
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict().items():
        tensor.flatten().copy_(saved[name].flatten())


# %% right
# - tensor.copy_(saved[name])
# + tensor.numpy()[...] = saved[name].numpy()

# %% wrong: changed, but not to the file's
# - saved[name])
# + saved[name].float())

# %% wrong: Autograd refused
# - state_dict()
# + state_dict(keep_vars=True)
# %% wrong: cannot be indexed
# - tensor.copy_(saved[name])
# + tensor[:] = saved[name]
