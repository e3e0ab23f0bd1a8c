# %% right
def adapt_keys(published):
    layers = ("c_attn.weight", "c_proj.weight", "c_fc.weight")
    return {
        key.split(".", 1)[1]: tensor.t().contiguous() if key.endswith(layers) else tensor.clone()
        for key, tensor in published.items()
        if key.startswith("transformer.") and key.split(".")[-2:] != ["attn", "bias"]
    }


# %% wrong: c_proj.weight` should be transposed
# - tensor.dim() == 2
# + tensor.dim() == 2 and len(set(tensor.shape)) == 2
# %% wrong: `wte.weight` should stay as it is
# - ".c_" in key and tensor.dim()
# + tensor.dim()
# %% wrong: needs `h.0.attn.c_attn.bias`
# - ".attn.bias"
# + "attn.bias"
# %% wrong: has no `lm_head.weight`
# - key == "lm_head.weight" or key
# + key
# %% wrong: `published` was changed
# - tensor.t() if
# + tensor.t_() if
# %% right
# - key.endswith(".attn.bias")
# + tensor.dtype == torch.bool
# %% wrong: reshaped, not transposed
# - tensor.t()
# + tensor.reshape(tensor.shape[::-1])
# %% wrong: Remove the prefix
# - key.removeprefix("transformer.")
# + key
# %% wrong: left the tied head out already
# - state = {}
# + state, published = {}, dict(published); del published["lm_head.weight"]
# %% wrong: `lm_head.weight` is gone
# - state = {}
# + state = {}; published.pop("lm_head.weight", None)
