# %% right
# - self.sensors.copy()
# + self.sensors
# - before = self.env.observe()
# + before = self.env.observe().copy()
# - self.remember(before, action, reward, after, done)
# + self.remember(before, action, reward, after := after.copy(), done)

# %% right
# - self.sensors.copy()
# + self.sensors
# - self.sensors[:] = np.arange(self.length) == self.cell
# + self.sensors = np.eye(self.length, dtype=np.float32)[self.cell]

# %% wrong: copied-late
# - self.sensors.copy()
# + self.sensors
# - torch.as_tensor(part)
# + torch.tensor(part)

# %% wrong: one-array
# - self.sensors.copy()
# + self.sensors[:]

# %% wrong: memory-short
# - self.sensors.copy()
# + self.sensors
# - maxlen=1000
# + maxlen=1

# %% wrong: first-move
# - self.sensors.copy()
# + self.sensors
# - self.remember(before, action, reward, after, done)
# + self.remember(before, action, reward, after := after.copy(), done)

# %% wrong: first-move
# - self.sensors.copy()
# + self.sensors
# - torch.as_tensor(part)
# + torch.tensor(part)
# - = after, self.steps + 1
# + = after.copy(), self.steps + 1
