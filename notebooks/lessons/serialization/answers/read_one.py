# %% right
def read_one(file, name):
    entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
    tensor = torch.empty(entry["shape"], dtype=DTYPES[entry["dtype"]])
    file.seek(entry["data_offsets"][0], 1)
    file.readinto(tensor.view(-1).view(torch.uint8).numpy())
    return tensor


# %% wrong: offset-origin
def read_one(file, name):
    entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
    start, stop = entry["data_offsets"]
    file.seek(start)
    data = bytearray(file.read(stop - start))
    return torch.frombuffer(data, dtype=DTYPES[entry["dtype"]]).view(entry["shape"])


# %% wrong: reads-others
def read_one(file, name):
    entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
    start, stop = entry["data_offsets"]
    data = bytearray(file.read()[start:stop])
    return torch.frombuffer(data, dtype=DTYPES[entry["dtype"]]).view(entry["shape"])


# %% wrong: shape
def read_one(file, name):
    entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
    start, stop = entry["data_offsets"]
    file.seek(start, 1)
    return torch.frombuffer(bytearray(file.read(stop - start)), dtype=DTYPES[entry["dtype"]])


# %% wrong: byte-count
def read_one(file, name):
    entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
    start, count = entry["data_offsets"]
    file.seek(start, 1)
    data = bytearray(file.read(count))
    return torch.frombuffer(data, dtype=DTYPES[entry["dtype"]]).view(entry["shape"])


# %% wrong: length
def read_one(file, name):
    return json.loads(file.read(int.from_bytes(file.read(8))))[name]


# %% right
# - file.read(stop - start)
# + __import__("os").pread(file.fileno(), stop - start, 8 + length + start)

# %% wrong: header
# - file.read(length)
# + file.read(length - 8)

# %% wrong: offset-origin
# - 8 + length + start
# + length + start

# %% wrong: reads-others
# - file.read(stop - start)
# + file.read()[: stop - start]


# %% wrong: no-bytes
# - length + start)
# + length + start, 1)

# %% wrong: dtype-string
# - DTYPES[entry["dtype"]]
# + entry["dtype"]

# %% wrong: no-seek
# - file.seek(8 + length + start)
# + file.seek(8 + length)
