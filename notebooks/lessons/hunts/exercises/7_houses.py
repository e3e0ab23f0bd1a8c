# %% hints
# - Say what should be true in terms of prices: more of anything never lowers one. Test that
#   directly, on a few houses. Does the answer agree with the report?
# - Find the first moment at which the count is not 0. Then print the names of the tensors that it
#   counts, and compare one of them with the `weight` that its layer computes with.
# - The model is sound. `negative_weights` reads the raw values, which may have any sign. Make it
#   read each layer's `weight`.
# %% explanation
# No price falls when a house gets better, and the count is above 0 before any training. So the
# test was wrong, and the model never was. `named_parameters()` and a checkpoint hold the raw
# value, here `parametrizations.weight.original`, and the layer computes its weight from that. A
# raw -2 stands for a weight of 0.13. Clamping the raw values would have silenced the test, and
# damaged a good model. The rule is in lesson 4, part 2.

# %% given
import torch
from torch import nn
from torch.nn.utils import parametrize


# %% starter
def houses(count=200):
    """Floor area, garden, rooms and insulation, each from 0 to 1, and the price."""
    generator = torch.Generator().manual_seed(0)
    x = torch.rand(count, 4, generator=generator)
    price = 2 * x[:, 0].sqrt() + 0.5 * x[:, 1] * x[:, 2] + 0.1 * x[:, 3]
    return x, price + 0.05 * torch.randn(count, generator=generator)


class Positive(nn.Module):
    def forward(self, x):
        return nn.functional.softplus(x)

    def right_inverse(self, x):
        return x.expm1().log()


def rising_layer(inputs, outputs):
    layer = nn.Linear(inputs, outputs)
    nn.init.uniform_(layer.weight, 0.05, 1.0)
    return parametrize.register_parametrization(layer, "weight", Positive())


class Valuer:
    def __init__(self):
        torch.manual_seed(0)
        self.model = nn.Sequential(rising_layer(4, 8), nn.Tanh(), rising_layer(8, 1))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.03)

    def price(self, x):
        return self.model(x - 0.5).squeeze(-1)

    def fit(self, x, price, steps):
        for _ in range(steps):
            loss = nn.functional.mse_loss(self.price(x), price)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return loss.item()

    def negative_weights(self):
        weights = [p for name, p in self.model.named_parameters() if "weight" in name]
        return sum(int((weight < 0).sum()) for weight in weights)


if __name__ == "__main__":
    valuer = Valuer()
    print(f"loss after training: {valuer.fit(*houses(), steps=200):.2f}")
    count = valuer.negative_weights()
    print(f"release test: {count} of 40 weights are negative:", "FAILED" if count else "passed")


# %% solution
def houses(count=200):
    """Floor area, garden, rooms and insulation, each from 0 to 1, and the price."""
    generator = torch.Generator().manual_seed(0)
    x = torch.rand(count, 4, generator=generator)
    price = 2 * x[:, 0].sqrt() + 0.5 * x[:, 1] * x[:, 2] + 0.1 * x[:, 3]
    return x, price + 0.05 * torch.randn(count, generator=generator)


class Positive(nn.Module):
    def forward(self, x):
        return nn.functional.softplus(x)

    def right_inverse(self, x):
        return x.expm1().log()


def rising_layer(inputs, outputs):
    layer = nn.Linear(inputs, outputs)
    nn.init.uniform_(layer.weight, 0.05, 1.0)
    return parametrize.register_parametrization(layer, "weight", Positive())


class Valuer:
    def __init__(self):
        torch.manual_seed(0)
        self.model = nn.Sequential(rising_layer(4, 8), nn.Tanh(), rising_layer(8, 1))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.03)

    def price(self, x):
        return self.model(x - 0.5).squeeze(-1)

    def fit(self, x, price, steps):
        for _ in range(steps):
            loss = nn.functional.mse_loss(self.price(x), price)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return loss.item()

    def negative_weights(self):
        weights = [m.weight for m in self.model.modules() if isinstance(m, nn.Linear)]  # mended
        return sum(int((weight < 0).sum()) for weight in weights)


if __name__ == "__main__":
    valuer = Valuer()
    print(f"loss after training: {valuer.fit(*houses(), steps=200):.2f}")
    count = valuer.negative_weights()
    print(f"release test: {count} of 40 weights are negative:", "FAILED" if count else "passed")


# %% check
from torchbook.lab.kit import Trial, expect


class _Negated(nn.Module):
    def forward(self, weight):
        return -weight


def check(answer: Trial) -> None:
    x, price = houses(50)
    valuer, original = answer(), Valuer()
    answer.then("valuer.fit(x, price, steps=20)")
    for each in (valuer, original):
        each.fit(x, price, steps=20)
    answer.then("valuer.price(x[:4])")
    mistake = (
        "[model-changed] Your change gives other prices than the program gave. Before you change "
        "the model, find one house whose price falls when it gets better. Is there one?"
    )
    expect(valuer.price(x[:4]).detach(), original.price(x[:4]).detach(), mistake, within=1e-4)
    answer.then("valuer.negative_weights()")
    mistake = "[raw-values] The count is not of the weights that the layers compute with."
    expect(int(valuer.negative_weights()), 0, mistake)

    blind = "[blind-test] The test passes the good model, but it miscounts in a bad one."
    parametrize.register_parametrization(valuer.model[2], "weight", _Negated())
    answer.then("# a further parametrization makes the last layer's 8 weights negative")
    answer.then("valuer.negative_weights()")
    expect(int(valuer.negative_weights()), 8, blind)
    valuer.model[0] = nn.Linear(4, 8)
    valuer.model[0].weight.detach().fill_(1)[0, :3] = -1
    answer.then("# the first layer becomes a plain Linear, with 3 negative weights")
    answer.then("valuer.negative_weights()")
    expect(int(valuer.negative_weights()), 11, blind)
