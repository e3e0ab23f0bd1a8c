import torch

ones = torch.ones(1000)
traced = torch.jit.trace(torch.nn.Dropout(0.5), ones, check_trace=False)
traced.eval()
print(traced(ones).unique().tolist())
