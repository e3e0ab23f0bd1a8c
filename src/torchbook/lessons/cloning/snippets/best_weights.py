from torch import nn

model = nn.Linear(1, 1)
nn.init.constant_(model.bias, 1)
best = model.state_dict().copy()
nn.init.constant_(model.bias, 5)  # stands for more training
model.load_state_dict(best)
print(model.bias.item())
