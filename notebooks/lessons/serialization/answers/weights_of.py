# %% right
def weights_of(path):
    try:
        return dict(torch.jit.load(path).state_dict())
    except RuntimeError:
        return torch.load(path, weights_only=True)


# %% wrong: a whole module
def weights_of(path):
    return torch.load(path, weights_only=False)


# %% wrong: ran the code
def weights_of(path):
    loaded = torch.load(path, weights_only=False)
    return loaded if isinstance(loaded, dict) else loaded.state_dict()


# %% wrong: gave it to `torch.jit.load`
def weights_of(path):
    return torch.jit.load(path).state_dict()


# %% wrong: gave it to `torch.load`
def weights_of(path):
    with zipfile.ZipFile(path) as archive:
        is_program = "constants.pkl" in archive.namelist()
    return torch.jit.load(path).state_dict() if is_program else torch.load(path)


# %% wrong: only the parameters
def weights_of(path):
    try:
        return dict(torch.jit.load(path).named_parameters())
    except RuntimeError:
        return torch.load(path)


# %% right
# - name.endswith("/constants.pkl")
# + "/code/" in name

# %% wrong: gave it to `torch.load`
# - name.endswith("/constants.pkl")
# + name == "model/constants.pkl"

# %% wrong: ran the code
# - torch.load(path)
# + torch.load(path, weights_only=False)
