# %% right
def swap_values(a, b):
    both = torch.stack([a, b]).detach()
    a.detach()[...] = both[1]
    b.detach()[...] = both[0]


# %% wrong: one-side
def swap_values(a, b):
    with torch.no_grad():
        old_a = a.detach()
        a.copy_(b)
        b.copy_(old_a)


# %% wrong: other-memory
def swap_values(a, b):
    a.data, b.data = b.data, a.data


# %% wrong: leaf-write
def swap_values(a, b):
    old_a = a.clone()
    a.copy_(b)
    b.copy_(old_a)


# %% wrong: unwritten
def swap_values(a, b):
    a, b = b.clone(), a.clone()


# %% right
# - old_a = a.clone()
# + old_a = torch.tensor(a.tolist(), dtype=a.dtype)

# %% wrong: one-side
# - b.copy_(old_a)
# + b = old_a

# %% wrong: one-side
# - a.copy_(b)
# + a = b.clone()

# %% wrong: other-memory
# - b.copy_(old_a)
# + b.set_(old_a)

# %% wrong: requires-grad
# - a.copy_(b)
# + a.requires_grad_(False).copy_(b)


# %% right
# - a.copy_(b)
# + a[:] = b


# %% wrong: digits-lost
def swap_values(a, b):
    with torch.no_grad():
        a += b
        b.copy_(a - b)
        a -= b


# %% wrong: digits-lost
# - a.clone()
# + torch.empty(a.shape).copy_(a)

# %% wrong: requires-grad
# - b.copy_(old_a)
# + b.copy_(old_a).requires_grad_()


# %% wrong: grad-left-off
def swap_values(a, b):
    torch.set_grad_enabled(False)
    spare = a.clone()
    a.copy_(b)
    b.copy_(spare)


# %% wrong: requires-grad
# - a.copy_(b)
# + a.requires_grad_(False).copy_(b).requires_grad_(True)
