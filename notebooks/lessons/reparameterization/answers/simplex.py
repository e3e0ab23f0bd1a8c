# %% wrong: works for small raw values
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.exp() / raw.exp().sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return torch.log(weights / weights[..., :1])


# %% wrong: should be positive
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.abs() / raw.abs().sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return weights


# %% wrong: last dimension
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(0)

    def right_inverse(self, weights):
        return weights.log()


# %% wrong: come back
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(-1)

    def right_inverse(self, weights):
        return weights


# %% wrong: no `right_inverse`
class Simplex(nn.Module):
    def forward(self, raw):
        return raw.softmax(-1)


# %% wrong: no gradient
class Simplex(nn.Module):
    def forward(self, raw):
        positive = raw.clamp(min=1e-6)
        return positive / positive.sum(-1, keepdim=True)

    def right_inverse(self, weights):
        return weights


# %% right
# - raw.softmax(-1)
# + (raw - raw.logsumexp(-1, keepdim=True)).exp()

# %% wrong: works for small raw values
# - raw.softmax(-1)
# + (e := (raw - raw.max()).exp()) / e.sum(-1, keepdim=True)
# %% wrong: takes their `logit`
# - weights.log()
# + weights.logit()
