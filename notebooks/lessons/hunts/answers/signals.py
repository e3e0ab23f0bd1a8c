# %% right
# - with torch.random.fork_rng(devices=[]):
# + if True:
# - torch.manual_seed(1234)
# + own = torch.Generator().manual_seed(1234)
# - self.loss(self.held_out)
# + self.loss(self.held_out, own)
# - def loss(self, clean):
# + def loss(self, clean, generator=None):
# - torch.randn(clean.shape)
# + torch.randn(clean.shape, generator=generator)

# %% right
# - with torch.random.fork_rng(devices=[]):
# + if True:
# - self.model.train()
# + self.model.train(); torch.manual_seed(len(self.history))

# %% wrong: score-varies
# - with torch.random.fork_rng(devices=[]):
# + if True:
# - torch.manual_seed(1234)
# + pass

# %% wrong: epochs-repeat
# - with torch.random.fork_rng(devices=[]):
# + if True:
# - shuffle=True
# + shuffle=True, generator=torch.Generator().manual_seed(seed)

# %% wrong: run-varies
# - with torch.random.fork_rng(devices=[]):
# + if True:
# - self.model.train()
# + self.model.train(); torch.seed()

# %% wrong: score-changed
# - self.loss(self.held_out)
# + nn.functional.mse_loss(self.model(self.held_out), self.held_out)
