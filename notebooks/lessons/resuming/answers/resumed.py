# %% right
def resumed(checkpoint):
    checkpoint, run = copy.deepcopy(checkpoint), Run()
    for name in ("schedule", "optimizer", "model"):
        getattr(run, name).load_state_dict(checkpoint[name])
    run.step = checkpoint["step"]
    torch.default_generator.set_state(checkpoint["rng"])
    return run


# %% wrong: optimizer-holds-checkpoint
# - copy.deepcopy(checkpoint["optimizer"])
# + checkpoint["optimizer"].copy()
# %% wrong: generator
# - torch.set_rng_state(checkpoint["rng"])
# + torch.manual_seed(0)
# %% wrong: schedule-step
# - run.schedule.load_state_dict(checkpoint["schedule"])
# + pass
# %% wrong: other-step
# - checkpoint["step"]
# + checkpoint["step"] + 1
# %% wrong: type
# - return run
# + pass
# %% wrong: caller-changed
# - checkpoint["step"]
# + checkpoint.pop("step")
# %% wrong: no-moments
# - ["model"])
# + ["model"], assign=True)
# %% wrong: schedule-replaced
# - .load_state_dict(checkpoint["schedule"])
# +  = checkpoint["schedule"]
# %% wrong: model-holds-checkpoint
# - run.model.load_state_dict(checkpoint["model"])
# + for key, p in run.model.named_parameters(): p.data = checkpoint["model"][key]
# %% wrong: other-lr
# - copy.deepcopy(checkpoint["optimizer"])
# + run.optimizer.state_dict() | {"state": copy.deepcopy(checkpoint["optimizer"]["state"])}
# %% wrong: schedule-rate
# - run.schedule.load_state_dict(checkpoint["schedule"])
# + run.schedule.last_epoch = checkpoint["step"]
# %% wrong: other-optimizer
# - run = Run()
# + run = Run(); run.optimizer = torch.optim.AdamW(run.model.parameters())
# %% wrong: weights
def resumed(checkpoint):
    run = Run()
    run.train(checkpoint["step"])
    return run


# %% wrong: other-betas
def resumed(checkpoint):
    run, saved = Run(), copy.deepcopy(checkpoint)
    run.model.load_state_dict(saved["model"])
    state = run.optimizer.state_dict() | {"state": saved["optimizer"]["state"]}
    run.optimizer.load_state_dict(state)
    for key in ("lr", "weight_decay"):
        run.optimizer.param_groups[0][key] = saved["optimizer"]["param_groups"][0][key]
    run.schedule.load_state_dict(saved["schedule"])
    run.step = saved["step"]
    torch.set_rng_state(saved["rng"])
    return run
