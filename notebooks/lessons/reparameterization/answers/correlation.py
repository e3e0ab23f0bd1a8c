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


# %% wrong: stale-value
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


# %% wrong: edge-infinite
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - 1e-8
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: edge-infinite
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if not (data.abs() <= 1).all():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - 1e-6
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: accepted
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% wrong: nan-accepted
class Correlation(nn.Module):
    def __init__(self, data):
        super().__init__()
        if (data.abs() > 1).any():
            raise ValueError(f"expected values from -1 to 1, found {data}")
        edge = 1 - torch.finfo(data.dtype).eps
        self.raw = nn.Parameter(data.clamp(-edge, edge).atanh())

    def forward(self):
        return self.raw.tanh()


# %% right
# - data.clamp(-edge, edge).atanh()
# + ((data.clamp(-0.995, 0.995) + 1) / 2).logit()
# - self.raw.tanh()
# + 2 * self.raw.sigmoid() - 1

# %% wrong: other-error
# - raise ValueError(
# + raise AssertionError(

# %% wrong: edge-refused
# - data.abs() <= 1
# + data.abs() < 1

# %% wrong: no-inverse
# - .atanh()
# +

# %% wrong: accepted
# - data.abs() <= 1
# + data <= 1

# %% wrong: other-error
# - raise ValueError
# + raise RuntimeError
