# %% right
def add_skip(layer):
    def forward(self, x):
        return type(self).forward(self, x) + self.gain * x

    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.forward = forward.__get__(layer)


# %% wrong: original-gain
def add_skip(layer):
    gain = layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + gain * inputs[0])


# %% wrong: stale-gain
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + inputs[0])


# %% wrong: gradient
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda m, inputs, output: output + m.gain.item() * inputs[0])


# %% right
# - output + module.gain * inputs[0]
# + output.addcmul_(inputs[0], module.gain)


# %% wrong: nothing-added
def add_skip(layer):
    def hook(module, inputs, output):
        output + module.gain * inputs[0]

    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(hook)


# %% wrong: adds-output
# - inputs[0]
# + output

# %% wrong: gain-on-both
# - output + module.gain * inputs[0]
# + module.gain * (output + inputs[0])

# %% wrong: no-gain
# - torch.nn.Parameter(torch.ones(()))
# + torch.ones(())
# %% wrong: gradient
# - module.gain *
# + module.gain.item() *

# %% wrong: hook-removed
# -     layer.register_forward_hook
# +     layer._forward_hooks.clear(); layer.register_forward_hook


# %% wrong: runs-original
def add_skip(layer):
    def forward(self, x):
        return type(layer).forward(layer, x) + self.gain * x

    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.forward = forward.__get__(layer)


# %% wrong: shared-memory
# - (layer):
# + (layer, gain=torch.ones(())):
# - Parameter(torch.ones(()))
# + Parameter(gain)

# %% wrong: hook-result-lost
# - output + module.gain
# + module.forward(inputs[0]) + module.gain

# %% wrong: requires-grad
# - layer.register_forward_hook
# + layer.requires_grad_().register_forward_hook

# %% wrong: input-detached
# - inputs[0]
# + inputs[0].detach()

# %% wrong: output-detached
# - output + module
# + output.detach() + module
