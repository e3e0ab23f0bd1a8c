# %% right
def to_bytes(tensor):
    return bytearray(tensor.detach().contiguous().view(-1).view(torch.uint8).tolist())


# %% wrong: float8
def to_bytes(tensor):
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.view(torch.int16)
    return bytearray(tensor.detach().numpy().tobytes())


# %% wrong: memory-order
def to_bytes(tensor):
    return bytes(tensor.detach().clone().untyped_storage())


# %% wrong: bfloat16
def to_bytes(tensor):
    return tensor.detach().numpy().tobytes()


# %% wrong: converted
def to_bytes(tensor):
    tensor = tensor.half() if tensor.dtype == torch.bfloat16 else tensor
    return tensor.detach().numpy().tobytes()


# %% wrong: whole-block
def to_bytes(tensor):
    return bytes(tensor.detach().contiguous().untyped_storage())


# %% wrong: zero-dim
def to_bytes(tensor):
    return tensor.detach().contiguous().view(torch.uint8).numpy().tobytes()


# %% right
# - flat.view(torch.uint8).numpy().tobytes()
# + bytes(flat.untyped_storage())

# %% wrong: gaps
# - .clone(memory_format=torch.contiguous_format).view(-1)
# + .reshape(-1)

# %% wrong: cast-to-bytes
# - flat.view(torch.uint8)
# + flat.to(torch.uint8)

# %% wrong: type
# - .tobytes()
# +

# %% wrong: requires-grad
# - tensor.detach()
# + (tensor.requires_grad_(False) if tensor.is_leaf else tensor)
