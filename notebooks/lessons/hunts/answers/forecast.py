# %% right
# - "average": self.average}
# + "average": self.average.module}
# - self.day = states["day"]
# + self.day = states["day"]; self.average.n_averaged.fill_(self.day)

# %% wrong: scaler
# - , "scaler": self.scaler
# +

# %% wrong: counter
# - "average": self.average}
# + "average": self.average.module}

# %% wrong: run-changed
# - , "scaler": self.scaler
# +
# - GradScaler("cpu")
# + GradScaler("cpu", enabled=False)

# %% wrong: scaler-count
# - , "scaler": self.scaler
# +
# - {"day": self.day}
# + {"day": self.day, "scale": self.scaler.get_scale()}
# - self.day = states["day"]
# + self.day, self.scaler = states["day"], torch.amp.GradScaler("cpu", states["scale"])
