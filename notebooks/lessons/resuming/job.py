"""The notebook's `Run`, for the parts that begin without its cell. A test keeps them alike."""

import torch
from torch import Tensor, nn


class Run:
    def __init__(self) -> None:
        torch.manual_seed(0)
        self.x = torch.randn(128, 4)
        self.y = self.x[:, :1].sin() + self.x[:, 1:2] / 2
        self.model = nn.Sequential(nn.Linear(4, 32), nn.Tanh(), nn.Dropout(0.1), nn.Linear(32, 1))
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=0.05)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(self.optimizer, lambda step: 0.97**step)
        self.step = 0

    def train(self, steps: int) -> Tensor:
        """Take some steps, and return the loss on all the data after each."""
        losses = []
        for _ in range(steps):
            epoch, batch = divmod(self.step, 16)
            order = torch.randperm(128, generator=torch.Generator().manual_seed(epoch))
            rows = order.view(16, 8)[batch]
            self.optimizer.zero_grad()
            nn.functional.mse_loss(self.model.train()(self.x[rows]), self.y[rows]).backward()
            self.optimizer.step()
            self.schedule.step()
            self.step += 1
            losses.append(nn.functional.mse_loss(self.model.eval()(self.x), self.y).item())
        return torch.tensor(losses)
