# %% right
def to_bytes(tensor):
    return bytearray(tensor.detach().contiguous().view(-1).view(torch.uint8).tolist())


# %% wrong: fails on float8
def to_bytes(tensor):
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.view(torch.int16)
    return bytearray(tensor.detach().numpy().tobytes())


# %% wrong: order of its memory
def to_bytes(tensor):
    return bytes(tensor.detach().clone().untyped_storage())


# %% wrong: NumPy has no bfloat16
def to_bytes(tensor):
    return tensor.detach().numpy().tobytes()


# %% wrong: converted to torch.float16
def to_bytes(tensor):
    tensor = tensor.half() if tensor.dtype == torch.bfloat16 else tensor
    return tensor.detach().numpy().tobytes()


# %% wrong: the whole block
def to_bytes(tensor):
    return bytes(tensor.detach().contiguous().untyped_storage())


# %% wrong: no last dimension
def to_bytes(tensor):
    return tensor.detach().contiguous().view(torch.uint8).numpy().tobytes()


# %% right
# - flat.view(torch.uint8).numpy().tobytes()
# + bytes(flat.untyped_storage())

# %% wrong: has gaps
# - .clone(memory_format=torch.contiguous_format).view(-1)
# + .reshape(-1)

# %% wrong: 4 bytes for each of its 6 elements
# - flat.view(torch.uint8)
# + flat.to(torch.uint8)

# %% wrong: of type `ndarray`
# - .tobytes()
# +
