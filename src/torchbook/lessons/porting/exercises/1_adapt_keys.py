# %% hints
# - Decide by each key's name. A shape cannot tell you whether a square weight needs transposing.
# - The mask's key ends in `.attn.bias`, with the dot: `c_attn.bias` is a real bias. A `Conv1D`
#   weight has two dimensions, and `.c_` in its key.
# %% explanation
# Each habit is undone by name: the prefix, the tied head, the masks and the `Conv1D` weights. A
# strict load then proves that no key is left over. It cannot prove that a square weight is the
# right way round, so compare outputs next.

# %% starter
def adapt_keys(published):
    return {key.removeprefix("transformer."): tensor for key, tensor in published.items()}


# %% solution
def adapt_keys(published):
    state = {}
    for key, tensor in published.items():
        if key == "lm_head.weight" or key.endswith(".attn.bias"):
            continue
        is_conv1d = ".c_" in key and tensor.dim() == 2
        state[key.removeprefix("transformer.")] = tensor.t() if is_conv1d else tensor
    return state


# %% check
from collections.abc import Mapping

from ....practice.expecting import expect, numbers, of_type, require
from ....practice.trial import Trial
from ..example import adapted


def check(answer: Trial) -> None:
    for block, tokens in ((0, 3), (11, 2)):
        shapes = {"wte.weight": (tokens, 2), "wpe.weight": (2, 2), f"h.{block}.ln_1.weight": (2,)}
        shapes[f"h.{block}.attn.bias"] = (2, 2)
        layers = {
            "attn.c_attn": (2, 6),
            "attn.c_proj": (2, 2),
            "mlp.c_fc": (2, 3),
            "mlp.c_proj": (3, 2),
        }
        for layer, shape in layers.items():
            shapes |= {f"h.{block}.{layer}.weight": shape, f"h.{block}.{layer}.bias": shape[1:]}
        published = {f"transformer.{key}": numbers(*shape) for key, shape in shapes.items()}
        published["lm_head.weight"] = published["transformer.wte.weight"]
        before = {key: tensor.clone() for key, tensor in published.items()}
        wanted = adapted(before)

        state = answer(published, note=f"a GPT-2 state dict of width 2, with the block h.{block}")
        of_type(state, Mapping, "a state dict")
        for key in state:
            require(key in wanted, f"The port has no `{key}`.", f"no `{key}`", f"`{key}`")
        for key, tensor in wanted.items():
            require(key in state, f"The port needs `{key}`.", f"`{key}`", f"no `{key}`")
            if tensor.dim() == 2:
                way = "should be transposed" if ".c_" in key else "should stay as it is"
                flipped = state[key].shape == tensor.t().shape and state[key].equal(tensor.t())
                require(not flipped, f"`{key}` {way}.", tensor, state[key])
            expect(state[key], tensor, f"`{key}` has other values.", of=f"`{key}`")
        changed = "`published` was changed. Build a new dict, and leave its tensors alone."
        require(list(published) == list(before), changed, list(before), list(published))
        for key, tensor in before.items():
            require(published[key].equal(tensor), changed, tensor, published[key])
