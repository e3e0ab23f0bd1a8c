# %% right
def swap_values(a, b):
    both = torch.stack([a, b]).detach()
    a.detach()[...] = both[1]
    b.detach()[...] = both[0]


# %% wrong: same values
def swap_values(a, b):
    with torch.no_grad():
        old_a = a.detach()
        a.copy_(b)
        b.copy_(old_a)


# %% wrong: pointing the parameters at other memory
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
