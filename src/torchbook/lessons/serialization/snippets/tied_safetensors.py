import safetensors.torch
import torch

weight = torch.ones(2, 2)
data = safetensors.torch.save({"embed": weight, "head": weight})
print(sorted(safetensors.torch.load(data)))
