# %% right
# - torch.Generator().manual_seed(seed)
# + torch.manual_seed(seed)
# - return self.loss(self.held_out, seed=1234).item()
# + with torch.random.fork_rng(devices=[]): return self.loss(self.held_out, seed=1234).item()

# %% right
# - torch.Generator().manual_seed(seed)
# + torch.manual_seed(seed)
# - self.history = []
# + self.history, self.seed = [], seed
# - self.model.train()
# + self.model.train(); torch.manual_seed(1000 * self.seed + len(self.history))

# %% wrong: seed-ignored
# - torch.Generator().manual_seed(seed)
# + torch.manual_seed(seed)
# - self.model.train()
# + self.model.train(); torch.manual_seed(len(self.history))

# %% wrong: score-varies
# - , seed=1234
# +

# %% wrong: epochs-repeat
# - torch.Generator().manual_seed(seed)
# + torch.manual_seed(seed)
# - shuffle=True
# + shuffle=True, generator=torch.Generator().manual_seed(seed)

# %% wrong: epochs-repeat
# - loss = self.loss(clean)
# + loss = self.loss(clean, seed=0)

# %% wrong: run-varies
# - torch.Generator().manual_seed(seed)
# + torch.manual_seed(seed)
# - self.model.train()
# + self.model.train(); torch.seed()

# %% wrong: score-changed
# - seed=1234
# + size=0
