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

from torchbook.lab.kit import NO_GRAD, Trial, Wrong, expect, of_type, require, same

from . import State, network, snapshot


def check(answer: Trial) -> None:
    answer.explain(NO_GRAD)
    _try(answer, steps_before=1)
    _try(answer, steps_before=0)


def _try(answer: Trial, steps_before: int) -> None:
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

    marked = train(batches[:steps_before])
    moments = {key: copy.deepcopy(optimizer.state.get(p, {})) for key, p in held.items()}
    result = answer(model, optimizer, note=f"Adam has taken {'one' if steps_before else 'no'} step")
    mistake = "[no-return] The result is `None`. Return `rewind` itself, and do not call it."
    require(result is not None, mistake, "the function rewind", result)
    rewind = of_type(result, Callable, "the function rewind")
    onward = train(batches[1:])
    answer.then("bookmark(model, optimizer)  # a second one, which is never used")
    answer.answer(model, optimizer)
    for count in (1, 2, 3):
        answer.then("rewind()  # after a scheduler has changed the learning rate and the betas")
        optimizer.param_groups[0]["lr"] /= 2
        optimizer.param_groups[0]["betas"] = (0.8, 0.999)
        rewind()
        for name, layer in model.named_modules(prefix="model"):
            mistake = f"[mode-changed] `{name}` is in eval mode, and was not at the bookmark."
            expect(layer.training, True, mistake)
        for key, now in model.state_dict(keep_vars=True).items():
            mistake = (
                f"[new-object] `{key}` is a new object, so the optimizer no longer holds the "
                "model's."
            )
            require(now is held.get(key, now), mistake, "the same Parameter", "another")
            mistake = (
                f"[not-restored] After rewind {count}, `{key}` is not as it was at the bookmark."
            )
            if same(now, onward[key]):
                mistake += (
                    " It has its trained values: it was not loaded, or your copy trained too, or "
                    "the second bookmark replaced the first."
                )
            expect(now, marked[key], mistake, within=1e-5, of=f"`{key}`")
        for key, parameter in held.items():
            _require_moments(key, optimizer.state.get(parameter, {}), moments[key], count)
        mistake = (
            "[rate-not-restored] The weights and Adam's tensors come back, but its learning rate "
            "does not. That is in `param_groups`, which the optimizer's state dict has too."
        )
        expect(optimizer.param_groups[0]["lr"], 0.1, mistake)
        mistake = (
            "[options-not-restored] The learning rate comes back, but `betas` does not. Restore "
            "all of `param_groups`."
        )
        expect(tuple(optimizer.param_groups[0]["betas"]), (0.9, 0.999), mistake)
        for key, now in train(batches[1:]).items():
            mistake = (
                f"[other-course] After rewind {count}, the same batches lead to another `{key}`."
            )
            expect(now, onward[key], mistake, within=1e-5)


def _require_moments(key: str, now: State, marked: State, count: int) -> None:
    mistake = (
        f"[state-lost] The weights come back, but Adam now has no state for `{key}`. Either it "
        "was cleared, or it is filed under a copy of the parameter, as in a deep copy of "
        "`optimizer.state`."
    )
    require(now or not marked, mistake, marked, "nothing")
    mistake = (
        "[state-kept] Adam had taken no step at the bookmark, so it had no state. After the "
        f"rewind it still has some for `{key}`."
    )
    require(marked or not now, mistake, "nothing", now)
    if wrong := " and ".join(f"`{k}`" for k in marked if not same(now.get(k), marked[k])):
        mistake = (
            f"[moments-not-restored] The weights come back, but Adam's state does not: {wrong} of "
            f"`{key}`. It was not loaded, or your copy of it trained too. Its state dict holds "
            "live tensors."
        )
        if count > 1:
            mistake = (
                f"[moments-adopted] The first rewind works, but rewind {count} does not bring "
                f"back Adam's {wrong} of `{key}`. Who else holds the tensors that you saved, once "
                "Adam has loaded them?"
            )
        raise Wrong(mistake, marked, now)
