# %% right
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.tensor(list(record), dtype=torch.uint8).view(dtype)
    return memory[offset:].as_strided(shape, strides).clone()


# %% wrong: Use the strides
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=dtype)
    return memory[offset : offset + torch.Size(shape).numel()].view(shape)


# %% wrong: Use the offset
def rebuild_tensor(record, dtype, offset, shape, strides):
    return torch.frombuffer(bytearray(record), dtype=dtype).as_strided(shape, strides)


# %% wrong: and not torch.int64
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=torch.float32)
    return memory.as_strided(shape, strides, offset)


# %% right
# - memory.as_strided(shape, strides, offset)
# + torch.empty(0, dtype=dtype).set_(memory.untyped_storage(), offset, shape, strides)

# %% wrong: counts elements, and not bytes
# - strides, offset)
# + strides, offset // dtype.itemsize)

# %% wrong: but not the values
# - bytearray(record), dtype=dtype)
# + bytearray(record), dtype=torch.uint8).to(dtype)
