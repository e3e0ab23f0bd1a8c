# %% wrong: overflow
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.exp() / raw.exp().sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return torch.log(weights / weights[..., :1])


# %% wrong: not-positive
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.abs() / raw.abs().sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return weights


# %% wrong: sums
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(0)

    def right_inverse(self, weights):
        return weights.log()


# %% wrong: identity
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(-1)

    def right_inverse(self, weights):
        return weights


# %% wrong: no-inverse
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(-1)


# %% wrong: gradient
class Simplex(nn.Module):
    def forward(self, raw):
        positive = raw.clamp(min=1e-6)
        return positive / positive.sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return weights


# %% right
# - raw.softmax(-1)
# + (raw - raw.logsumexp(-1, keepdim=True)).exp()

# %% wrong: overflow
# - raw.softmax(-1)
# + (e := (raw - raw.max()).exp()) / e.sum(-1, keepdim=True)
# %% wrong: logit
# - weights.log()
# + weights.logit()

# %% wrong: caller-changed
# - weights.log()
# + weights.log_()

# %% wrong: fixed-dimension
# - softmax(-1)
# + softmax(1)

# %% wrong: other-dimension
# - raw.softmax(-1)
# + raw.softmax(min(1, raw.dim() - 1))

# %% wrong: all-dimensions
# - raw.softmax(-1)
# + raw.exp() / raw.exp().sum()
