# %% right
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if data.isnan().any() or data.min() < -1 or data.max() > 1:
            raise ValueError("not a correlation")
        self.squash = TanhTransform()
        self.raw = nn.Parameter(self.squash.inv(0.995 * data))

    def forward(self):
        return self.squash(self.raw)


# %% wrong: old value
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())
        self.squash = TanhTransform(cache_size=1)

    def forward(self):
        return self.squash(self.raw)


# %% wrong: In float32
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - 1e-8
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: In float16
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - 1e-6
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: 1.5
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: NaN
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if (data.abs() > 1).any():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()
