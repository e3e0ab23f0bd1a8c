# %% right
def swap_values(a, b):
    both = torch.stack([a, b]).detach()
    a.detach()[...] = both[1]
    b.detach()[...] = both[0]


# %% wrong: memory that `a` shares
def swap_values(a, b):
    with torch.no_grad():
        old_a = a.detach()
        a.copy_(b)
        b.copy_(old_a)


# %% wrong: `a` was pointed at other memory
def swap_values(a, b):
    a.data, b.data = b.data, a.data


# %% wrong: Autograd refused
def swap_values(a, b):
    old_a = a.clone()
    a.copy_(b)
    b.copy_(old_a)


# %% wrong: as they were
def swap_values(a, b):
    a, b = b.clone(), a.clone()


# %% right
# - old_a = a.clone()
# + old_a = torch.tensor(a.tolist())

# %% wrong: Either nothing wrote into `b`
# - b.copy_(old_a)
# + b = old_a

# %% wrong: `b` is right, but `a` has its old values
# - a.copy_(b)
# + a = b.clone()

# %% wrong: `b` was pointed at other memory
# - b.copy_(old_a)
# + b.set_(old_a)

# %% wrong: no longer requires grad
# - a.copy_(b)
# + a.requires_grad_(False).copy_(b)


# %% right
# - a.copy_(b)
# + a[:] = b
