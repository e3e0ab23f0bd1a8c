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


# %% wrong: Expected the dtype
def rebuild_tensor(record, dtype, offset, shape, strides):
    memory = torch.frombuffer(bytearray(record), dtype=torch.float32)
    return memory.as_strided(shape, strides, offset)
