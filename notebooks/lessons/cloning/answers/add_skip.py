# %% right
def add_skip(layer):
    def forward(self, x):
        return type(self).forward(self, x) + self.gain * x

    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.forward = forward.__get__(layer)


# %% wrong: uses the original's
def add_skip(layer):
    gain = layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + gain * inputs[0])


# %% wrong: current value
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda module, inputs, output: output + inputs[0])


# %% wrong: No gradient
def add_skip(layer):
    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(lambda m, inputs, output: output + m.gain.item() * inputs[0])


# %% right
# - output + module.gain * inputs[0]
# + output.addcmul_(inputs[0], module.gain)


# %% wrong: a hook that returns `None`
def add_skip(layer):
    def hook(module, inputs, output):
        output + module.gain * inputs[0]

    layer.gain = torch.nn.Parameter(torch.ones(()))
    layer.register_forward_hook(hook)


# %% wrong: adds its output
# - inputs[0]
# + output

# %% wrong: multiplies the old output too
# - output + module.gain * inputs[0]
# + module.gain * (output + inputs[0])

# %% wrong: no parameter named `gain`
# - torch.nn.Parameter(torch.ones(()))
# + torch.ones(())
# %% wrong: each cut that link
# - module.gain *
# + module.gain.item() *
