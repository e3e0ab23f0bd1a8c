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
