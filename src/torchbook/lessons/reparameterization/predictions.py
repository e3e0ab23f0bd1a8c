from ...practice import ERROR, Predictions

PREDICTIONS = Predictions(__file__)

PREDICTIONS.add(
    "clamp_recovers",
    "`raw` starts below the clamp, and the loss is lowest at 1. Where is `raw` after 100 steps?",
    {
        "-0.5": "Below 0.01, a small change in `raw` changes nothing that the loss can see. So "
        "the gradient is exactly 0, and so is every step.",
        "0.01": "`clamp` returns a new tensor that holds 0.01. It writes nothing into `raw`.",
        "1.0": "The loss does pull on the clamped value. But the pull reaches `raw` multiplied "
        "by the clamp's slope, and out there the clamp is flat.",
    },
)
PREDICTIONS.add(
    "old_checkpoint",
    "A model gains an `exp`, and then loads its old checkpoint. What standard deviation results?",
    {
        "0.1": "That would need loading to apply the inverse. It knows nothing about `forward`.",
        "1.1": "`load_state_dict` copies 0.1 into the parameter, which is now a raw value, and "
        "`exp(0.1)` is 1.1.",
        "-2.3": "That is `log(0.1)`, which the checkpoint would have had to hold.",
        ERROR: "The key and the shape both match, and loading checks nothing else.",
    },
)
PREDICTIONS.add(
    "cached_tanh",
    "`tanh(0)` is 0, and `tanh(100)` is 1. What does the second call return?",
    {
        "1.0": "Plain `torch.tanh` would. This transform first asks whether it has seen this "
        "tensor object before, and it has.",
        ERROR: "The cache does not look at the tensor's version, so it notices no write.",
        "0.0": "The cache is keyed on the tensor object, not on its values. `+=` keeps the "
        "object, so the transform returns the result that it stored.",
    },
)
PREDICTIONS.add(
    "init_parametrized",
    "`nn.Sigmoid` has no `right_inverse`, so the zero becomes the raw value. We then initialize "
    "the weight to 1. What is it now?",
    {
        "1.0": "Ones were written, but into a temporary: each read of `layer.weight` computes a "
        "new tensor from the raw value.",
        "0.73": "That is `sigmoid(1)`, and would need the write to reach the raw value.",
        "0.5": "`layer.weight` computed `sigmoid(0)` in new memory. `ones_` filled that memory, "
        "and it was dropped. The next read computed `sigmoid(0)` again.",
        ERROR: "The write is legal: `nn.init` gets an ordinary tensor, and fills it.",
    },
)
PREDICTIONS.add(
    "decay_target",
    "A scale starts at 0.1. Its gradient is zero, so only weight decay acts. Where does it end?",
    {
        "0.0": "Decay shrinks the parameter, and the parameter is not the scale but its logarithm.",
        "0.1": "That would be so with a gradient of `None`, which the optimizer skips. AdamW "
        "decays every parameter that has a gradient, even a gradient of zero.",
        "1.0": "Decay takes the raw value from -2.3 to 0, and `exp(0)` is 1. The scale grew "
        "tenfold.",
    },
)
