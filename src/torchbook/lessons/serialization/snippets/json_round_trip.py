import json

import torch

before = torch.tensor([0.1], dtype=torch.float64)
text = json.dumps(before.tolist())
after = torch.tensor(json.loads(text))
print(text, after.item() == before.item())
