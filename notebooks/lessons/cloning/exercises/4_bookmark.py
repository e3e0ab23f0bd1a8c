# %% hints
# - There are three faults. Start with two of them: whose memory do `weights` and `moments` hold,
#   and what does `assign=True` do to the optimizer?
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
from collections.abc import Callable

import torch

from torchbook.lab.kit import NO_GRAD, Trial, expect, of_type, require, same

from . import State, network, snapshot


def check(answer: Trial) -> None:
    answer.explain(NO_GRAD)
    model, batches = network(), torch.randn(3, 8, 2)
    held = dict(model.named_parameters())
    optimizer = torch.optim.Adam(held.values(), lr=0.1)

    def train(steps: torch.Tensor) -> State:
        answer.then(f"# train for {len(steps)} steps")
        for batch in steps:
            optimizer.zero_grad()
            (model(batch) - batch).square().mean().backward()
            optimizer.step()
        return snapshot(model)

    marked, last = train(batches[:1]), held["2.bias"]
    moments = copy.deepcopy(optimizer.state[last])
    rewind = of_type(answer(model, optimizer), Callable, "the function rewind")
    onward = train(batches[1:])
    for count in (1, 2, 3):
        answer.then("rewind()")
        rewind()
        for key, now in model.state_dict(keep_vars=True).items():
            mistake = f"`{key}` is a new object, so the optimizer no longer holds the model's."
            require(now is held.get(key, now), mistake, "the same Parameter", "another")
            mistake = f"After rewind {count}, `{key}` is not as it was at the bookmark."
            if same(now, onward[key]):
                mistake += (
                    " It has its trained values: it was not loaded, or your copy trained too."
                )
            expect(now, marked[key], mistake, within=1e-5, of=f"`{key}`")
        mistake = (
            "The weights come back, but Adam's state does not: it was not loaded, or your copy "
        )
        mistake += "of it trained too. Its state dict holds live tensors."
        if count > 1:
            mistake = (
                f"The first rewind works, but rewind {count} does not bring back Adam's state. "
            )
            mistake += "Who else holds the tensors that you saved, once Adam has loaded them?"
        now = optimizer.state[last]
        require(all(same(now.get(key), moments[key]) for key in moments), mistake, moments, now)
        for key, now in train(batches[1:]).items():
            mistake = f"After rewind {count}, the same batches lead to another `{key}`."
            expect(now, onward[key], mistake, within=1e-5)
