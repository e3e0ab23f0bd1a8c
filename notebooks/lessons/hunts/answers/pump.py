# %% right
# - @torch.no_grad()
# +
# - self.seconds += 1
# + self.seconds += 1; self.hidden = self.hidden.detach()

# %% right
# - @torch.no_grad()
# +
# - WearModel().eval()
# + WearModel().eval().requires_grad_(False)

# %% wrong: graph-grows
# - @torch.no_grad()
# +
# - torch.from_numpy(recording)
# + torch.tensor(recording)

# %% wrong: scores-changed
# - @torch.no_grad()
# +
# - self.seconds += 1
# + self.seconds += 1; self.hidden = torch.zeros(16)

# %% wrong: recordings-alive
# - @torch.no_grad()
# +
# - self.seconds += 1
# + self.seconds += 1; self.hidden = self.hidden.clone()

# %% right
# - @torch.no_grad()
# +
# - self.seconds += 1
# + self.seconds += 1; self.hidden = self.hidden if self.seconds % 60 else self.hidden.detach()

# %% wrong: scores-changed
# - @torch.no_grad()
# +
# - self.seconds += 1
# + self.seconds += 1; self.hidden = self.hidden if self.seconds % 60 else torch.zeros(16)
