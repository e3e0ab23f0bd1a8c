# %% right
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.tensor(list(record), dtype=torch.uint8).view(dtype)
    return memory[offset:].as_strided(shape, strides).clone()


# %% wrong: strides-ignored
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=dtype)
    return memory[offset : offset + torch.Size(shape).numel()].view(shape)


# %% wrong: offset-ignored
def rebuild_tensor(record, dtype, offset, shape, strides):
    return torch.frombuffer(bytearray(record), dtype=dtype).as_strided(shape, strides)


# %% wrong: dtype
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=torch.float32)
    return memory.as_strided(shape, strides, offset)


# %% right
# - memory.as_strided(shape, strides, offset)
# + torch.empty(0, dtype=dtype).set_(memory.untyped_storage(), offset, shape, strides)

# %% wrong: offset-in-bytes
# - strides, offset)
# + strides, offset // dtype.itemsize)

# %% wrong: bytes-as-values
# - bytearray(record), dtype=dtype)
# + bytearray(record), dtype=torch.uint8).to(dtype)

# %% wrong: bytes-as-values
# - torch.frombuffer(bytearray(record), dtype=dtype)
# + torch.tensor(list(record), dtype=dtype)

# %% wrong: read-as-float
# - dtype=dtype)
# + dtype=torch.float32).to(dtype)

# %% wrong: past-the-end
# - memory.as_strided(shape, strides, offset)
# + memory[offset:].clone().as_strided(shape, strides, offset)
