"""The notebook's small GPT, for the parts that begin without its cells. A test keeps them alike."""

import torch
from torch import Tensor, nn


class Conv1D(nn.Module):
    """GPT-2's linear layer. Its weight is (inputs, outputs); nn.Linear's is (outputs, inputs)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ln_1, self.ln_2, self.gelu = nn.LayerNorm(32), nn.LayerNorm(32), nn.GELU("tanh")
        self.attn = nn.ModuleDict({"c_attn": Conv1D(32, 96), "c_proj": Conv1D(32, 32)})
        self.attn.register_buffer("bias", torch.ones(8, 8).tril().bool())  # who may see whom
        self.mlp = nn.ModuleDict({"c_fc": Conv1D(32, 128), "c_proj": Conv1D(128, 32)})

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.attn["c_attn"](self.ln_1(x)).view(-1, 8, 3, 4, 8).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, self.attn.get_buffer("bias"))
        x = x + self.attn["c_proj"](mixed.transpose(1, 2).flatten(2))
        return x + self.mlp["c_proj"](self.gelu(self.mlp["c_fc"](self.ln_2(x))))


class GPT(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        tables = {"wte": nn.Embedding(50, 32), "wpe": nn.Embedding(8, 32)}
        for table in tables.values():
            nn.init.normal_(table.weight, std=0.1)
        rest = {"drop": nn.Dropout(0.1), "h": nn.Sequential(Block(), Block())}
        self.transformer = nn.ModuleDict(tables | rest | {"ln_f": nn.LayerNorm(32)})
        self.lm_head = nn.Linear(32, 50, bias=False)
        self.lm_head.weight = tables["wte"].weight

    def forward(self, ids: Tensor) -> Tensor:
        wte, wpe, drop, h, ln_f = self.transformer.values()
        return self.lm_head(ln_f(h(drop(wte(ids) + wpe(torch.arange(8))))))
