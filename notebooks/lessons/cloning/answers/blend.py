# %% right
def blend(target, source, tau):
    new, moved = source.state_dict(), set()
    for key, old in target.state_dict().items():
        if old.data_ptr() not in moved:
            moved.add(old.data_ptr())
            old.lerp_(new[key], tau) if old.is_floating_point() else old.copy_(new[key])


# %% right
def blend(target, source, tau):
    old, new = target.state_dict(), source.state_dict()
    mixed = {key: (1 - tau) * old[key] + tau * new[key] for key in old}
    target.load_state_dict(mixed | {k: v for k, v in new.items() if not v.is_floating_point()})


# %% wrong: buffer-missing
def blend(target, source, tau):
    for old, new in zip(target.parameters(), source.parameters()):
        old.detach().lerp_(new.detach(), tau)


# %% wrong: count-not-copied
def blend(target, source, tau):
    old, new = target.state_dict(), source.state_dict()
    target.load_state_dict({key: (1 - tau) * old[key] + tau * new[key] for key in old})


# %% wrong: moved-twice
def blend(target, source, tau):
    for old, new in zip(target.state_dict().values(), source.state_dict().values()):
        old.lerp_(new, tau) if old.is_floating_point() else old.copy_(new)


# %% wrong: moved-twice
def blend(target, source, tau):
    new_state, moved = source.state_dict(keep_vars=True), set()
    with torch.no_grad():
        for key, old in target.state_dict(keep_vars=True).items():
            if id(old) in moved:
                continue
            moved.add(id(old))
            if old.is_floating_point():
                old.lerp_(new_state[key], tau)
            else:
                old.copy_(new_state[key])


# %% wrong: source-changed
def blend(target, source, tau):
    olds = [*target.parameters(), *target.buffers()]
    for old, new in zip(olds, [*source.parameters(), *source.buffers()]):
        old, new = old.detach(), new.detach()
        old.mul_(1 - tau).add_(new, alpha=tau) if old.is_floating_point() else old.copy_(new)


# %% wrong: reversed
def blend(target, source, tau):
    old, new = target.state_dict(), source.state_dict()
    target.load_state_dict({key: tau * old[key] + (1 - tau) * new[key] for key in old})


# %% wrong: unmoved
def blend(target, source, tau):
    new, moved = source.state_dict(), set()
    for key, old in target.state_dict().items():
        if old.untyped_storage().data_ptr() not in moved:
            moved.add(old.untyped_storage().data_ptr())
            old.lerp_(new[key], tau) if old.is_floating_point() else old.copy_(new[key])


# %% right
# - old.lerp(new[key], tau)
# + old.double() + tau * (new[key] - old)

# %% wrong: copied
# - old.is_floating_point()
# + old.dtype == torch.float32

# %% wrong: other-memory
# - load_state_dict(blended)
# + load_state_dict(blended, assign=True)

# %% wrong: count-not-copied
# - else new[key]
# + else old

# %% wrong: integer-blended
# - old.is_floating_point()
# + "num_batches" not in key

# %% wrong: old-not-scaled
# - old.lerp(new[key], tau)
# + old + tau * new[key]

# %% wrong: requires-grad
# - target.load_state_dict
# + target.requires_grad_(False).load_state_dict

# %% wrong: grad-changed
# - target.load_state_dict(blended)
# + target.load_state_dict(blended), target.zero_grad()

# %% wrong: mode-changed
# - target.load_state_dict
# + target.eval().load_state_dict

# %% wrong: requires-grad
# - source.state_dict()
# + source.requires_grad_(False).state_dict()

# %% wrong: frozen-skipped
# - target.load_state_dict(blended)
# + target.load_state_dict(blended | {k: p for k, p in target.named_parameters() if not p.requires_grad})

# %% wrong: frozen-source-skipped
# - new = source.state_dict()
# + new = source.state_dict() | {k: target.state_dict()[k] for k, p in source.named_parameters() if not p.requires_grad}
