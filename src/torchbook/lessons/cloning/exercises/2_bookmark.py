# %% hints
# - There are three faults. Start with the two that you have seen: what do `weights` and `moments`
#   hold, and what does `assign=True` do to the optimizer?
# - An optimizer's `load_state_dict` does not write into its old tensors. It keeps the ones that you
#   give it, and the next step writes into those.
# - Deep-copy both state dicts when you take them, and `moments` again at each rewind.
# %% explanation
# The two `load_state_dict` methods differ. A module's copies into the tensors that it has, so the
# optimizer keeps its hold and `weights` stays safe. An optimizer's adopts your tensors when their
# dtype and device fit, so it must be given a fresh copy each time.

# %% given
import copy


# %% starter
def bookmark(model, optimizer):
    weights, moments = model.state_dict(), optimizer.state_dict()

    def rewind():
        model.load_state_dict(weights, assign=True)
        optimizer.load_state_dict(moments)

    return rewind


# %% solution
def bookmark(model, optimizer):
    weights, moments = copy.deepcopy((model.state_dict(), optimizer.state_dict()))

    def rewind():
        model.load_state_dict(weights)
        optimizer.load_state_dict(copy.deepcopy(moments))

    return rewind


# %% check
import torch

from ....practice import require
from . import Answer, State, shared_close, shared_network, shared_snapshot


def check(answer: Answer) -> None:
    model, batches = shared_network(), torch.randn(3, 8, 3)
    parameters = list(model.parameters())
    optimizer = torch.optim.Adam(parameters, lr=0.1)

    def train(steps: torch.Tensor) -> State:
        for batch in steps:
            optimizer.zero_grad()
            (model(batch) - batch).square().mean().backward()
            optimizer.step()
        return shared_snapshot(model)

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
            shared_close(marked, dict(model.named_parameters())),
            "After `rewind()`, the model is not as it was at the bookmark. Did what you saved "
            "go on training?",
        )
        require(
            shared_close(model.state_dict(), marked),
            "The parameters come back, but not the buffers.",
        )
        require(shared_close(train(batches[1:]), onward), mistake)
