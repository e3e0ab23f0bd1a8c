# %% right
def from_json(text):
    return {
        name: torch.as_tensor([values], dtype=vars(torch)[dtype]).view(shape)
        for name, (shape, values, dtype) in json.loads(text).items()
    }


# %% wrong: integer-as-size
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.Tensor(v).to(getattr(torch, d)) for name, (_, v, d) in entries}


# %% wrong: dtype
def from_json(text):
    return {name: torch.tensor(v).reshape(s) for name, (s, v, _) in json.loads(text).items()}


# %% wrong: digits-lost
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v).to(getattr(torch, d)).reshape(s) for name, (s, v, d) in entries}


# %% wrong: empty-shape
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v, dtype=getattr(torch, d)) for name, (_, v, d) in entries}


# %% wrong: digits-lost
def from_json(text):
    return {
        name: torch.tensor(v, dtype=torch.float64).to(getattr(torch, d)).reshape(s)
        for name, (s, v, d) in json.loads(text).items()
    }


# %% wrong: dtype-string
def from_json(text):
    return {name: torch.tensor(v, dtype=d).view(s) for name, (s, v, d) in json.loads(text).items()}


# %% right
# - torch.tensor(values, dtype=getattr(torch, dtype))
# + torch.empty(0, dtype=getattr(torch, dtype)).new_tensor(values)

# %% wrong: dtype-table
# - getattr(torch, dtype)
# + {d: getattr(torch, d) for d in ["float32", "int64", "bool", "bfloat16"]}[dtype]

# %% wrong: keys
# - state[name] = torch
# + state["name"] = torch

# %% wrong: unpacked-shape
# - reshape(shape)
# + reshape(*shape)
