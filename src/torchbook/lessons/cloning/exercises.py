import copy
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from ...memory import relation
from ...practice import Exercises, Wrong, require
from ...practice.expecting import explaining

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]
State = Mapping[str, torch.Tensor]


def _network() -> nn.Sequential:
    return _scramble(nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 3)))


def _scramble(model: nn.Sequential) -> nn.Sequential:
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 2)
        else:
            tensor.add_(int(torch.randint(10, 1000, ())))
    return model


def _snapshot(model: nn.Module) -> State:
    return copy.deepcopy(model.state_dict())


def _close(a: State, b: State) -> bool:
    return all(torch.allclose(a[key].double(), b[key].double(), atol=1e-5) for key in b)


@EXERCISES.python(
    "best_state",
    title="Keep the best weights",
    hints=[
        "The tensors of a state dict are already detached, and already on the CPU. What do "
        "`detach()` and `cpu()` do to them, then?",
        "Each tensor needs memory of its own, at the moment when the loss is lowest.",
    ],
    explanation="`cpu()` copies only sometimes: from a GPU it does, so this bug passes every test "
    "there, and appears on a laptop. `deepcopy` of the state dict always copies, and it also "
    "keeps tied tensors tied, which cloning them one by one does not.",
)
def best_state(answer: Answer) -> None:
    for losses in ([3.0, 1.0, 2.0, 4.0], [0.5, 0.9, 0.7], [5.0, 6.0, 4.0]):
        _try_best_state(answer, losses)


def _try_best_state(answer: Answer, losses: list[float]) -> None:
    model = _network()
    history: list[State] = []

    def train_one_epoch() -> float:
        require(len(history) < len(losses), "Call `train_one_epoch` once for each epoch.")
        history.append(_snapshot(_scramble(model)))
        return losses[len(history) - 1]

    best = answer(model, train_one_epoch, len(losses))
    require(isinstance(best, Mapping), f"Expected a state dict, but got a {type(best).__name__}.")
    require(len(history) == len(losses), "Call `train_one_epoch` once for each epoch.")
    for key, live in model.state_dict().items():
        require(key in best, f"Your state has no `{key}`. Keep every entry of the state dict.")
        require(
            isinstance(best[key], torch.Tensor) and best[key].shape == live.shape,
            f"`{key}` should be a tensor of shape {tuple(live.shape)}.",
        )
        require(
            best[key].dtype == live.dtype,
            f"`{key}` was {live.dtype}, and yours is {best[key].dtype}. A copy keeps the dtype.",
        )
        require(
            relation(best[key], live) == "separate",
            f"Your `{key}` shares memory with the model, so any training changes it. Which call "
            "always makes new memory?",
        )
    if not _close(best, history[losses.index(min(losses))]):
        require(
            not _close(best, history[-1]),
            "The memory is your own, but it has the values of the last epoch. Make the copy at "
            "the best epoch, before training goes on, and let no worse epoch replace it.",
        )
        raise Wrong("These are not the values of the epoch with the lowest loss.")


@EXERCISES.python(
    "bookmark",
    title="Rewind a training run",
    hints=[
        "There are three faults. Start with the two that you have seen: what do `weights` and "
        "`moments` hold, and what does `assign=True` do to the optimizer?",
        "An optimizer's `load_state_dict` does not write into its old tensors. It keeps the ones "
        "that you give it, and the next step writes into those.",
        "Deep-copy both state dicts when you take them, and `moments` again at each rewind.",
    ],
    explanation="The two `load_state_dict` methods differ. A module's copies into the tensors "
    "that it has, so the optimizer keeps its hold and `weights` stays safe. An optimizer's adopts "
    "your tensors when their dtype and device fit, so it must be given a fresh copy each time.",
)
def bookmark(answer: Answer) -> None:
    model, batches = _network(), torch.randn(3, 8, 3)
    parameters = list(model.parameters())
    optimizer = torch.optim.Adam(parameters, lr=0.1)

    def train(steps: torch.Tensor) -> State:
        for batch in steps:
            optimizer.zero_grad()
            (model(batch) - batch).square().mean().backward()
            optimizer.step()
        return _snapshot(model)

    marked = train(batches[:1])
    rewind = answer(model, optimizer)
    require(callable(rewind), f"Return the function `rewind`, not a {type(rewind).__name__}.")
    onward = train(batches[1:])
    for mistake in (
        "The weights come back, but training then takes another path: Adam's averages did not "
        "come back. Load the optimizer too, and remember that its state dict holds live tensors.",
        "The first rewind works, and the second does not. Who else holds the tensors of "
        "`moments`, once the optimizer has loaded them?",
    ):
        rewind()
        require(
            all(now is old for now, old in zip(model.parameters(), parameters, strict=True)),
            "The model has new parameter objects, so the optimizer no longer holds them. Load "
            "into the ones that it has.",
        )
        require(
            _close(marked, dict(model.named_parameters())),
            "After `rewind()`, the model is not as it was at the bookmark. Did what you saved "
            "go on training?",
        )
        require(
            _close(model.state_dict(), marked), "The parameters come back, but not the buffers."
        )
        require(_close(train(batches[1:]), onward), mistake)


@EXERCISES.python(
    "add_skip",
    title="A hook that survives copying",
    hints=[
        "A deep copy runs the very same hook. Which of the names in the hook means the original, "
        "whoever calls it?",
        "A hook's first argument is the module that is running.",
    ],
    explanation="A hook that uses its first argument holds no module, so it does not matter that "
    "every copy shares it. `self.f = lambda x: self.layer(x)` in a constructor has the same bug: "
    "make it a method, and each copy passes its own `self`.",
)
def add_skip(answer: Answer) -> None:
    layer: Any = nn.Linear(3, 3)
    x = torch.randn(4, 3)
    plain = layer(x).detach()
    answer(layer)
    require(
        isinstance(getattr(layer, "gain", None), nn.Parameter),
        "The layer should have a parameter named `gain`.",
    )

    def adds(module: nn.Module, gain: float) -> bool:
        return torch.allclose(module(x), plain + gain * x, atol=1e-5)

    require(adds(layer, 1), "At first the layer should return its old output plus its input.")
    twin = copy.deepcopy(layer)
    nn.init.constant_(layer.gain, 2)
    nn.init.constant_(twin.gain, 5)
    require(adds(layer, 2), "The output should follow the current value of `gain`.")
    require(not adds(twin, 2), "A deep copy has its own `gain`, but still uses the original's.")
    require(adds(twin, 5), "A deep copy should add its own `gain` times the input.")
    twin(x).sum().backward()
    require(twin.gain.grad is not None, "No gradient reaches `gain`, so it cannot be trained.")


@EXERCISES.python(
    "blend",
    title="A soft update for any network",
    hints=[
        "Walk over `target.state_dict()`, which has the buffers too. `is_floating_point()` tells "
        "the tensors to blend from those to copy.",
        "`old.lerp(new, tau)` is the formula in one step, so it is safe when the two are one.",
        "For ties, compute every result before you write any. Writing the same values twice does "
        "no harm, and `load_state_dict` can do the writing.",
    ],
    explanation="Both traps come from reading memory that has already been written. Computing "
    "every result first avoids both, at the cost of a temporary copy of the network. To do "
    "without that copy, use `lerp_` and skip memory that has already moved. Compare memory, not "
    "objects: a transposed tie is two objects, and even `parameters()` lists both.",
)
def blend(answer: Answer) -> None:
    refusals = {
        "leaf Variable": "Autograd refused a write. Use `torch.no_grad()`.",
        "Long": "An integer buffer cannot be blended. Copy it.",
    }
    cases = [("plain", 0.25), ("plain", 1.0), ("tied", 0.1), ("shared", 0.3), ("transposed", 0.4)]
    for case, tau in [*cases, ("flat", 0.2)]:
        target, source = _network(), _network()
        if case == "flat":
            weights = list(target.parameters())
            nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(weights), weights)
        if case == "tied":
            target[2].weight, source[2].weight = target[0].weight, source[0].weight
        if case == "transposed":
            for net in (target, source):
                net[2].weight = nn.Parameter(net.get_parameter("0.weight").t())
        if case == "shared":
            target[0] = source[0]
        views, old, new = target.state_dict(), _snapshot(target), _snapshot(source)
        with explaining(refusals, RuntimeError):
            answer(target, source, tau)
        require(
            _close(source.state_dict(), new),
            "The source changed. It shares a layer with the target: read the source's value "
            "before you overwrite anything."
            if case == "shared"
            else "The source changed. Write only to the target.",
        )
        for key, now in target.state_dict().items():
            require(
                relation(now, views[key]) == "overlap",
                f"`{key}` now has other memory. Write into the memory that it had.",
            )
            _judge_blend(key, now, old[key], new[key], tau, case)


def _judge_blend(
    key: str, now: torch.Tensor, old: torch.Tensor, new: torch.Tensor, tau: float, case: str
) -> None:
    if not now.is_floating_point():
        require(now.equal(new), f"`{key}` is a count, with no values in between. Copy it.")
    elif not torch.allclose(now, old.lerp(new, tau), atol=1e-5):
        why = " It is a buffer, so `parameters()` leaves it out." if "running" in key else ""
        if case == "flat":
            why = " It lies in one block with other weights, but shares no element with them."
        require(not now.equal(old), f"`{key}` did not move.{why}")
        require(case != "tied", f"`{key}` is tied to another weight, and it moved more than once.")
        require(
            case != "transposed",
            f"`{key}` moved twice. Another weight is a transposed view of it: a different object "
            "over the same memory.",
        )
        require(
            not torch.allclose(now, new.lerp(old, tau), atol=1e-5),
            "The weights are the other way round: `tau` is the share of the source.",
        )
        raise Wrong(f"`{key}` should be `(1 - tau) * target + tau * source`.")


EXERCISES.cpp(
    "critic",
    title="Make a module cloneable",
    hints=[
        "Derive from `torch::nn::Cloneable<Critic>`, and add `void reset() override`.",
        "`reset()` takes no arguments, so keep `width` in a member. Make and register the layer "
        "in `reset()`, and call that from the constructor.",
    ],
    explanation="`clone()` first copies the module as C++ does, handles and all. `reset()` then "
    "points each member at something new, and only after that are the values copied in. Any "
    "handle that `reset()` does not replace stays shared with the original.",
)
EXERCISES.cpp(
    "load_checked",
    title="A load that checks first",
    hints=[
        "Gather all that the module owns: `auto own = module.named_parameters();` and then "
        "`own.update(module.named_buffers());`.",
        "Use three loops. One looks for each key of `state` in `own`; one looks for each key of "
        "`own` in `state`, and compares `sizes()`; only the last one writes.",
    ],
    explanation="Checking everything first means that a caller who catches the error still has "
    "the old network, and not a mixture of two. Python's `load_state_dict` does not promise that: "
    "it copies what fits, and raises afterwards.",
)
EXERCISES.cpp(
    "tower",
    title="Register everything that forward uses",
    hints=[
        "There are two faults. Which tensors does `parameters()` list, and is the member `gain` "
        "one of them?",
        "Divide before you register, so that the member is what `register_parameter` returns.",
        "Either pass each layer through `register_module`, under a name of its own, or keep them "
        "in a `ModuleList` and register that.",
    ],
    explanation="Now every tensor that `forward` reads is one that `parameters()` lists. That one "
    "condition is what copying, saving, `to()` and the optimizer all rely on. In Python, "
    "`tb.audit` checks it for you, as lesson 4 shows.",
)
