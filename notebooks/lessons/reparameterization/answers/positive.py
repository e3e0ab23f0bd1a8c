# %% right
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        data = torch.tensor([1.0]) if data is None else data
        self.margin = max(delta, 1e-4) if data.dtype == torch.float16 else delta
        self.log_data = nn.Parameter(torch.empty_like(data))
        self.set_data(data)

    def forward(self):
        return torch.exp(self.log_data)

    def set_data(self, data):
        self.log_data.detach()[...] = torch.log(data + self.margin)


# %% wrong: new-parameter
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        self.raw = nn.Parameter(self.inverse(data))


# %% wrong: leaf-write
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        self.raw.copy_(self.inverse(data))


# %% wrong: unwritten
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self().copy_(data)


# %% wrong: delta-ignored
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_((data + 1e-8).log())


# %% wrong: default
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.zeros(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_(self.inverse(data))


# %% wrong: float16-zero
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + self.delta).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_(self.inverse(data))


# %% wrong: coarse-margin
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return (data + max(self.delta, 1e-4)).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_(self.inverse(data))


# %% wrong: caller-changed
class Positive(nn.Module):
    def __init__(self, data=None, delta=1e-8):
        super().__init__()
        self.delta = delta
        self.raw = nn.Parameter(self.inverse(torch.ones(1) if data is None else data))

    def inverse(self, data):
        return data.add_(self.delta).clamp(min=torch.finfo(data.dtype).tiny).log()

    def forward(self):
        return self.raw.exp()

    def set_data(self, data):
        with torch.no_grad():
            self.raw.copy_(self.inverse(data))


# %% right
# - self.raw.copy_(self.inverse(data))
# + self.raw.data = self.inverse(data)

# %% wrong: delta-twice
# - self.raw.exp()
# + self.raw.exp() + self.delta

# %% wrong: no-inverse
# - self.raw.copy_(self.inverse(data))
# + self.raw.copy_(data + self.delta)

# %% wrong: truth-of-tensor
# - torch.ones(1) if data is None else data
# + data or torch.ones(1)

# %% wrong: coarse-margin
# - (data + self.delta)
# + (data + max(self.delta, torch.finfo(data.dtype).eps))
