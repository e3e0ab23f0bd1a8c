# %% right
def resumed(checkpoint):
    checkpoint, run = copy.deepcopy(checkpoint), Run()
    for name in ("schedule", "optimizer", "model"):
        getattr(run, name).load_state_dict(checkpoint[name])
    run.step = checkpoint["step"]
    torch.default_generator.set_state(checkpoint["rng"])
    return run


# %% wrong: the checkpoint's own tensors
# - copy.deepcopy(checkpoint["optimizer"])
# + checkpoint["optimizer"].copy()
# %% wrong: The generator is not in its saved state
# - torch.set_rng_state(checkpoint["rng"])
# + torch.manual_seed(0)
# %% wrong: The schedule has not gone on
# - run.schedule.load_state_dict(checkpoint["schedule"])
# + pass
# %% wrong: `run.step` is not the saved one
# - checkpoint["step"]
# + checkpoint["step"] + 1
# %% wrong: not a `Run`
# - return run
# + pass
# %% wrong: entries changed
# - checkpoint["step"]
# + checkpoint.pop("step")
# %% wrong: after `assign=True`
# - ["model"])
# + ["model"], assign=True)
# %% wrong: replaced by a dict
# - .load_state_dict(checkpoint["schedule"])
# +  = checkpoint["schedule"]
# %% wrong: the model holds the checkpoint's own tensors
# - run.model.load_state_dict(checkpoint["model"])
# + for key, p in run.model.named_parameters(): p.data = checkpoint["model"][key]
# %% wrong: the optimizer's `lr` is not the saved one
# - copy.deepcopy(checkpoint["optimizer"])
# + run.optimizer.state_dict() | {"state": copy.deepcopy(checkpoint["optimizer"]["state"])}
# %% wrong: not its starting rate
# - run.schedule.load_state_dict(checkpoint["schedule"])
# + run.schedule.last_epoch = checkpoint["step"]
# %% wrong: the rate of another optimizer
# - run = Run()
# + run = Run(); run.optimizer = torch.optim.AdamW(run.model.parameters())
# %% wrong: The weights were not loaded
def resumed(checkpoint):
    run = Run()
    run.train(checkpoint["step"])
    return run
