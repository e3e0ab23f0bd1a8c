# %% right
# - v.clone()
# + v.to("cpu", copy=True)

# %% right
# - self.model.load_state_dict(self.untrained)
# + torch.manual_seed(1); self.model[0].reset_parameters(); self.model[2].reset_parameters()

# %% wrong: folds-linked
# - {k: v.clone() for k, v in self.model.state_dict().items()}
# + self.model.state_dict().copy()

# %% wrong: folds-linked
# - load_state_dict(self.untrained)
# + load_state_dict(self.untrained, assign=True)

# %% wrong: no-learning
# - v.clone()
# + v
# - range(40)
# + range(0)
