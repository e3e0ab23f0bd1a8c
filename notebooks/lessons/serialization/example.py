"""The network that every part of the lesson carries from Python to C++."""

import inspect
from pathlib import Path

import torch
from torch import Tensor, nn

from torchbook.lab.kit import Picture, keep_cpp, listing, private_random_state, stack


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(3, 4)
        self.norm = nn.BatchNorm1d(4)
        self.out = nn.Linear(4, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.out(self.norm(self.hidden(x)).relu())


_IN_CPP = r"""struct Net : torch::nn::Module {
  torch::nn::Linear hidden = register_module("hidden", torch::nn::Linear(3, 4));
  torch::nn::BatchNorm1d norm = register_module("norm", torch::nn::BatchNorm1d(4));
  torch::nn::Linear out = register_module("out", torch::nn::Linear(4, 1));

  torch::Tensor forward(torch::Tensor x) { return out(norm(hidden(x)).relu()); }
};

bool agrees(Net& net, const torch::Tensor& x, const torch::Tensor& y) {
  net.eval();
  bool same = net.forward(x).allclose(y, /*rtol=*/1e-4, /*atol=*/1e-5);
  std::cout << (same ? "the same outputs as Python\n" : "different outputs\n");
  return same;
}"""


def trained() -> tuple[Net, Tensor, Tensor]:
    """Return a `Net` trained for 20 steps and in evaluation mode, some inputs, and its outputs.

    Also makes the folder `scratch`, and defines `net` for the C++ cells that say `--use net`.
    """
    Path("scratch").mkdir(exist_ok=True)
    keep_cpp("net", _IN_CPP)
    with private_random_state():
        model, x = Net(), torch.randn(32, 3)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(20):
        optimizer.zero_grad()
        (model(x) - x[:, :1]).square().mean().backward()
        optimizer.step()
    return model.eval(), x, model(x).detach()


def sources() -> Picture:
    """Show the network's code in both languages."""
    return stack(listing(inspect.getsource(Net).rstrip()), listing(_IN_CPP))
