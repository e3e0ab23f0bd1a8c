# %% right
def from_json(text):
    return {
        name: torch.as_tensor([values], dtype=vars(torch)[dtype]).view(shape)
        for name, (shape, values, dtype) in json.loads(text).items()
    }


# %% wrong: takes a bare integer for a size
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.Tensor(v).to(getattr(torch, d)) for name, (_, v, d) in entries}


# %% wrong: Expected the dtype
def from_json(text):
    return {name: torch.tensor(v).reshape(s) for name, (s, v, _) in json.loads(text).items()}


# %% wrong: passed through float32
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v).to(getattr(torch, d)).reshape(s) for name, (s, v, d) in entries}


# %% wrong: An empty list
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v, dtype=getattr(torch, d)) for name, (_, v, d) in entries}


# %% wrong: passed through a float
def from_json(text):
    return {
        name: torch.tensor(v, dtype=torch.float64).to(getattr(torch, d)).reshape(s)
        for name, (s, v, d) in json.loads(text).items()
    }


# %% wrong: is a string here
def from_json(text):
    return {name: torch.tensor(v, dtype=d).view(s) for name, (s, v, d) in json.loads(text).items()}
