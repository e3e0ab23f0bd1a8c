# %% right
def adapt_keys(published):
    layers = ("c_attn.weight", "c_proj.weight", "c_fc.weight")
    return {
        key.split(".", 1)[1]: tensor.t().contiguous() if key.endswith(layers) else tensor.clone()
        for key, tensor in published.items()
        if key.startswith("transformer.") and key.split(".")[-2:] != ["attn", "bias"]
    }


# %% wrong: not-transposed
# - tensor.dim() == 2
# + tensor.dim() == 2 and len(set(tensor.shape)) == 2
# %% wrong: transposed
# - ".c_" in key and tensor.dim()
# + tensor.dim()
# %% wrong: bias-dropped
# - ".attn.bias"
# + "attn.bias"
# %% wrong: head-kept
# - key == "lm_head.weight" or key
# + key
# %% wrong: caller-changed
# - tensor.t() if
# + tensor.t_() if
# %% right
# - key.endswith(".attn.bias")
# + tensor.dtype == torch.bool
# %% wrong: reshaped
# - tensor.t()
# + tensor.reshape(tensor.shape[::-1])
# %% wrong: prefix-kept
# - key.removeprefix("transformer.")
# + key
# %% wrong: head-required
# - state = {}
# + state, published = {}, dict(published); del published["lm_head.weight"]
# %% wrong: caller-changed
# - state = {}
# + state = {}; published.pop("lm_head.weight", None)

# %% wrong: key-altered
# - removeprefix
# + strip

# %% wrong: key-altered
# - "transformer."
# + "transformer"

# %% wrong: conv-bias-dropped
# - key == "lm_head.weight" or
# + key == "lm_head.weight" or (".c_" in key and tensor.dim() == 1) or

# %% wrong: in-place
# - tensor.t()
# + tensor.t_()
