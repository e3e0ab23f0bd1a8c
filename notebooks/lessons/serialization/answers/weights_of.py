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


# %% wrong: not-a-pickle
def weights_of(path):
    return torch.load(path, weights_only=False)


# %% wrong: not-a-pickle
def weights_of(path):
    return safetensors.torch.load_file(path) if path.endswith(".safetensors") else torch.load(path)


# %% wrong: not-safetensors
def weights_of(path):
    return safetensors.torch.load_file(path)


# %% wrong: not-a-zip
def weights_of(path):
    names = zipfile.ZipFile(path).namelist()
    return torch.load(path) if names else safetensors.torch.load_file(path)


# %% right
# - file.read(4) == b"PK\x03\x04"
# + zipfile.is_zipfile(file)

# %% wrong: not-safetensors
# - b"PK\x03\x04"
# + "PK\x03\x04"

# %% wrong: code-ran
# - torch.load(path)
# + torch.load(path, weights_only=False)
