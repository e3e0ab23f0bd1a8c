import io

import torch

table = torch.zeros(10, 25_000)  # 1,000 kB
file = io.BytesIO()
torch.save(table[0], file)
kilobytes = len(file.getvalue()) // 1000
print(round(kilobytes, -2))
