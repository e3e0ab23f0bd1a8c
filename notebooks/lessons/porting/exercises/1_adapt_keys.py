# %% hints
# - Decide by each key's name. A shape cannot tell you whether a square weight needs transposing.
# - The mask's key ends in `.attn.bias`, with the dot: `c_attn.bias` is a real bias. A `Conv1D`
#   weight has two dimensions, and `.c_` in its key.
# %% explanation
# The keys' names decide all four changes: the prefix, the head, the masks and the transposes. A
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

import torch

from torchbook.lab.kit import Trial, expect, numbers, of_type, require

from ..example import adapted

_LEFT_OVER = {
    "lm_head": " [head-kept] It uses the embedding's weight as its head.",
    "transformer.": " [prefix-kept] Remove the prefix.",
    ".attn.bias": " [mask-kept] That is a mask, so leave it out.",
}


def _published(blocks: int) -> dict[str, torch.Tensor]:
    state = {"wte.weight": numbers(3, 2), "wpe.weight": numbers(2, 2)}
    shapes = {"ln_1": (2,), "attn.c_attn": (2, 6), "attn.c_proj": (2, 2), "ln_2": (2,)}
    for block in range(blocks):
        state[f"h.{block}.attn.bias"] = torch.ones(2, 2).tril().bool()
        for layer, shape in (shapes | {"mlp.c_fc": (2, 3), "mlp.c_proj": (3, 2)}).items():
            state[f"h.{block}.{layer}.weight"] = numbers(*shape)
            state[f"h.{block}.{layer}.bias"] = numbers(shape[-1])
    state |= {"ln_f.weight": numbers(2), "ln_f.bias": numbers(2)}
    head = {"lm_head.weight": state["wte.weight"]}
    return {f"transformer.{key}": tensor for key, tensor in state.items()} | head


def check(answer: Trial) -> None:
    for blocks, has_head in [(1, True), (12, True), (2, False)]:
        published = _published(blocks)
        if not has_head:
            del published["lm_head.weight"]
            answer.explain(
                {
                    "lm_head": (
                        "[head-required] This file has left the tied head out already. Allow that."
                    )
                }
            )
        before = {key: tensor.clone() for key, tensor in published.items()}
        wanted, objects = adapted(before), dict(published)

        state = answer(
            published, note=f"a GPT-2 state dict of width 2, with {blocks=}, {has_head=}"
        )
        of_type(state, Mapping, "a state dict")
        for key in state:
            mistake = f"[extra-key] The port has no `{key}`."
            if key in before or f"transformer.{key}" in before:
                mistake += next((why for part, why in _LEFT_OVER.items() if part in key), "")
            else:
                mistake += (
                    " [key-altered] Nor has the file: the key lost more or less than its prefix. "
                    "`removeprefix` takes off one exact text, and `strip` any of its letters."
                )
            require(key in wanted, mistake, f"no `{key}`", f"`{key}`")
        for key, tensor in wanted.items():
            mistake = f"[missing-key] The port needs `{key}`."
            if (
                key.endswith(".bias")
                and "h.0.ln_1.bias" in state
                and "h.0.mlp.c_fc.bias" not in state
            ):
                mistake += (
                    " [conv-bias-dropped] The biases of the `Conv1D` layers are missing. Only "
                    "their weights are transposed, but their biases are kept too."
                )
            elif key.endswith(".bias"):
                mistake += (
                    " [bias-dropped] It is a real bias. Does your test for the mask match it too?"
                )
            require(key in state, mistake, f"`{key}`", f"no `{key}`")
            suspects = {}
            if tensor.dim() == 2:
                mistake = f"[transposed] `{key}` is no `Conv1D` weight, and should stay as it is."
                if ".c_" in key:
                    mistake = f"[not-transposed] `{key}` should be transposed."
                flipped = state[key].shape == tensor.t().shape and state[key].equal(tensor.t())
                require(not flipped, mistake, tensor, state[key])
                mistake = (
                    f"[reshaped] `{key}` was reshaped, not transposed: its numbers have their old "
                    "order."
                )
                suspects[mistake] = before[f"transformer.{key}"].reshape(tensor.shape)
            expect(
                state[key],
                tensor,
                f"[other-values] The keys are right, but `{key}` has other values.",
                suspects,
                of=f"`{key}`",
            )
        changed = "[caller-changed] The result is right, but `published` was changed."
        for key, tensor in before.items():
            mistake = f"{changed} `{key}` is gone. Build a new dict."
            require(key in published, mistake, f"`{key}`", f"no `{key}`")
            mistake = f"{changed} [entry-replaced] `{key}` is another tensor. Build a new dict."
            if published[key] is objects[key]:
                mistake = (
                    f"{changed} [in-place] `{key}` was changed in place, as by `t_()` or an "
                    "assignment to `.data`. `t()` leaves it as it is."
                )
            require(published[key].equal(tensor), mistake, tensor, published[key])
        require(list(published) == list(before), changed, list(before), list(published))
