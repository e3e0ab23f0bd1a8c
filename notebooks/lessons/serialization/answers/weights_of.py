# %% right
def weights_of(path):
    try:
        return safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        return torch.load(path, weights_only=True)


# %% right
def weights_of(path):
    data = Path(path).read_bytes()
    return safetensors.torch.load(data) if data[8:9] == b"{" else torch.load(path)


# %% wrong: gave it to `torch.load`
def weights_of(path):
    return torch.load(path, weights_only=False)


# %% wrong: gave it to `torch.load`
def weights_of(path):
    return safetensors.torch.load_file(path) if path.endswith(".safetensors") else torch.load(path)


# %% wrong: gave it to safetensors
def weights_of(path):
    return safetensors.torch.load_file(path)


# %% wrong: which is no zip
def weights_of(path):
    names = zipfile.ZipFile(path).namelist()
    return torch.load(path) if names else safetensors.torch.load_file(path)


# %% right
# - file.read(4) == b"PK\x03\x04"
# + zipfile.is_zipfile(file)

# %% wrong: gave it to safetensors
# - b"PK\x03\x04"
# + "PK\x03\x04"

# %% wrong: ran the code
# - torch.load(path)
# + torch.load(path, weights_only=False)
