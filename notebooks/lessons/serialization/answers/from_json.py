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


# %% wrong: and not torch.bfloat16
def from_json(text):
    return {name: torch.tensor(v).reshape(s) for name, (s, v, _) in json.loads(text).items()}


# %% wrong: narrower float
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v).to(getattr(torch, d)).reshape(s) for name, (s, v, d) in entries}


# %% wrong: An empty list
def from_json(text):
    entries = json.loads(text).items()
    return {name: torch.tensor(v, dtype=getattr(torch, d)) for name, (_, v, d) in entries}


# %% wrong: narrower float
def from_json(text):
    return {
        name: torch.tensor(v, dtype=torch.float64).to(getattr(torch, d)).reshape(s)
        for name, (s, v, d) in json.loads(text).items()
    }


# %% wrong: is a string here
def from_json(text):
    return {name: torch.tensor(v, dtype=d).view(s) for name, (s, v, d) in json.loads(text).items()}


# %% right
# - torch.tensor(values, dtype=getattr(torch, dtype))
# + torch.empty(0, dtype=getattr(torch, dtype)).new_tensor(values)

# %% wrong: KeyError: 'float16'
# - getattr(torch, dtype)
# + {d: getattr(torch, d) for d in ["float32", "int64", "bool", "bfloat16"]}[dtype]

# %% wrong: The keys are not
# - state[name] = torch
# + state["name"] = torch
