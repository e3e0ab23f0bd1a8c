# %% hints
# - A job that has just loaded should equal the one that saved. Make both, and then take one step
#   with each, inside `tb.watch`. Do the two tables agree?
# - List every attribute of a `Forecast`. For each one that has a `state_dict`, compare that in the
#   two jobs, straight after the load. Do not stop at the first difference.
# - Two things are not in the checkpoint. One is the state of `scaler`. The other is in
#   `average.state_dict()`, and not in `average.module.state_dict()`.
# %% explanation
# Straight after the load, two state dicts differ from those of the job that saved. A new
# `GradScaler` starts from a scale of 65,536, at which these gradients overflow, so it skips steps
# until it has found its level again. And `AveragedModel` counts its updates in `n_averaged`,
# outside `module`. At a count of 0 it copies the model, so the first update threw away the average
# that had just been loaded. Save the `state_dict` of everything that has one. The rule is in
# lesson 8, part 1.

# %% given
import io

import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel


# %% starter
def weather(day, count=32):
    """Six readings of the day's weather in each town, and that town's demand for power."""
    generator = torch.Generator().manual_seed(day)
    x = torch.randn(count, 6, generator=generator)
    demand = 20 + 8 * x[:, :1] - 5 * x[:, 1:2].abs()
    return x, demand + 3 * torch.randn(count, 1, generator=generator)


def blend(average, weight, count):
    return average.lerp(weight, max(0.05, 9 / (10 + int(count))))


class Forecast:
    def __init__(self):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(6, 16), nn.Tanh(), nn.Linear(16, 1))
        self.average = AveragedModel(self.model, avg_fn=blend)
        self.optimizer = torch.optim.Adam(self.model.parameters())
        self.scaler = torch.amp.GradScaler("cpu")
        self.day = 0

    def train(self, days):
        for _ in range(days):
            x, demand = weather(self.day)
            self.optimizer.param_groups[0]["lr"] = 0.04 * min(1, (self.day + 1) / 10)
            with torch.autocast("cpu", torch.float16):
                loss = nn.functional.mse_loss(self.model(x), demand)
            self.optimizer.zero_grad()
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.average.update_parameters(self.model)
            self.day += 1

    @torch.no_grad()
    def error(self):
        x, demand = weather(day=9999, count=600)
        return (self.average(x) - demand).abs().mean().item()

    def parts(self):
        return {"model": self.model, "average": self.average.module, "adam": self.optimizer}

    def save(self):
        file, states = io.BytesIO(), {k: part.state_dict() for k, part in self.parts().items()}
        torch.save(states | {"day": self.day}, file)
        return file.getvalue()

    def load(self, data):
        states = torch.load(io.BytesIO(data))
        for name, part in self.parts().items():
            part.load_state_dict(states[name])
        self.day = states["day"]


if __name__ == "__main__":
    straight, restarted = Forecast(), Forecast()
    straight.train(30)
    restarted.load(straight.save())
    for _ in range(4):
        errors = f"{straight.error():4.1f}, and after a restart {restarted.error():4.1f}"
        print(f"day {straight.day}: error {errors}")
        straight.train(4)
        restarted.train(4)


# %% solution
def weather(day, count=32):
    """Six readings of the day's weather in each town, and that town's demand for power."""
    generator = torch.Generator().manual_seed(day)
    x = torch.randn(count, 6, generator=generator)
    demand = 20 + 8 * x[:, :1] - 5 * x[:, 1:2].abs()
    return x, demand + 3 * torch.randn(count, 1, generator=generator)


def blend(average, weight, count):
    return average.lerp(weight, max(0.05, 9 / (10 + int(count))))


class Forecast:
    def __init__(self):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(6, 16), nn.Tanh(), nn.Linear(16, 1))
        self.average = AveragedModel(self.model, avg_fn=blend)
        self.optimizer = torch.optim.Adam(self.model.parameters())
        self.scaler = torch.amp.GradScaler("cpu")
        self.day = 0

    def train(self, days):
        for _ in range(days):
            x, demand = weather(self.day)
            self.optimizer.param_groups[0]["lr"] = 0.04 * min(1, (self.day + 1) / 10)
            with torch.autocast("cpu", torch.float16):
                loss = nn.functional.mse_loss(self.model(x), demand)
            self.optimizer.zero_grad()
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.average.update_parameters(self.model)
            self.day += 1

    @torch.no_grad()
    def error(self):
        x, demand = weather(day=9999, count=600)
        return (self.average(x) - demand).abs().mean().item()

    def parts(self):
        networks = {"model": self.model, "average": self.average}  # mended
        return networks | {"adam": self.optimizer, "scaler": self.scaler}  # mended

    def save(self):
        file, states = io.BytesIO(), {k: part.state_dict() for k, part in self.parts().items()}
        torch.save(states | {"day": self.day}, file)
        return file.getvalue()

    def load(self, data):
        states = torch.load(io.BytesIO(data))
        for name, part in self.parts().items():
            part.load_state_dict(states[name])
        self.day = states["day"]


if __name__ == "__main__":
    straight, restarted = Forecast(), Forecast()
    straight.train(30)
    restarted.load(straight.save())
    for _ in range(4):
        errors = f"{straight.error():4.1f}, and after a restart {restarted.error():4.1f}"
        print(f"day {straight.day}: error {errors}")
        straight.train(4)
        restarted.train(4)


# %% check
from torch.nn.utils import parameters_to_vector

from torchbook.lab.kit import Trial, expect, require


def _apart(a: nn.Module, b: nn.Module) -> float:
    one, other = (parameters_to_vector(network.parameters()).detach() for network in (a, b))
    return (one - other).abs().max().item()


def check(answer: Trial) -> None:
    for stop in (30, 17):
        straight, original = answer(), Forecast()
        answer.then("straight.train({})", stop)
        straight.train(stop)
        original.train(stop)
        mistake = "[run-changed] The run that never stops has changed. Mend only the restart."
        expect(straight.error(), original.error(), mistake, within=1e-4)

        answer.then("restarted = Forecast()")
        answer.then("restarted.load(straight.save())")
        restarted = answer.answer()
        restarted.load(straight.save())
        answer.then("# one more day for both, and the largest difference of their weights")
        lag = _apart(straight.average, straight.model)
        straight.train(1)
        restarted.train(1)
        model = _apart(straight.model, restarted.model)
        average = _apart(straight.average, restarted.average)
        # The average takes a part of the model's difference. More than that is its own fault.
        strays = model > 1e-6, average > model / 2 + lag / 100
        mistake = {
            (True, True): "[both] After a restart, both the model and its average go wrong.",
            (True, False): "[scaler] One fault is mended: the average goes on from where it was. "
            "Another remains: the model does not take the step that it takes in the straight run.",
            (False, True): "[counter] One fault is mended: the model takes the right step. "
            "Another remains: the average does not go on as it does in the straight run.",
        }
        found = {"model": model, "average": average}
        require(not any(strays), mistake.get(strays, ""), "no difference", found)
        mistake = (
            "[scaler-count] The weights agree for now, but the scalers do not. A scaler doubles "
            "its scale after 2,000 good steps, and these two will do so on different days."
        )
        saved, loaded = straight.scaler.state_dict(), restarted.scaler.state_dict()
        differ = [key for key in saved if saved[key] != loaded.get(key)]
        require(not differ, mistake, *({k: s.get(k) for k in differ} for s in (saved, loaded)))

        answer.then("# ten more days for both, and their errors")
        straight.train(10)
        restarted.train(10)
        mistake = "[later] The first day after the restart is right, but the runs differ later."
        expect(restarted.error(), straight.error(), mistake, within=1e-5)
