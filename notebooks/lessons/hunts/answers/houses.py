# %% right
# - [m.weight for m in self.model.modules() if isinstance(m, nn.Linear)]
# + [self.model[0].weight, self.model[2].weight]

# %% wrong: model-changed
# - self.optimizer.step()
# + self.optimizer.step(); [p.data.clamp_(min=0) for p in self.model.parameters() if p.dim() > 1]

# %% wrong: blind-test
# - [m.weight for m in self.model.modules() if isinstance(m, nn.Linear)]
# + [p for name, p in self.model.named_parameters() if name.endswith("weight")]

# %% wrong: raw-values
# - [m.weight for m in self.model.modules() if isinstance(m, nn.Linear)]
# + [p for name, p in self.model.state_dict().items() if "weight" in name]
