"""States for the checkpoint tests of both languages, and exact ways to read and compare them."""

import json
import zipfile
from fnmatch import fnmatch

import torch
from hypothesis import strategies as st

from torchbook.checkpoints.common import DTYPES

SUFFIXES = [".pt", ".safetensors", ".json"]
REAL_DTYPES = [dtype for dtype in DTYPES.values() if not dtype.is_complex]


@st.composite
def tensors(draw):
    """Any bit pattern of any dtype, often as a view with an offset and strides."""
    dtype = draw(st.sampled_from(REAL_DTYPES))
    shape = draw(st.lists(st.integers(0, 4), max_size=4))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**32)))
    count = (torch.Size(shape).numel() + 1) * dtype.itemsize
    high = 2 if dtype == torch.bool else 256
    flat = torch.randint(high, (count,), generator=generator, dtype=torch.uint8).view(dtype)
    tensor = flat[1:].view(shape).permute(draw(st.permutations(range(len(shape)))))
    return tensor[::2] if shape and draw(st.booleans()) else tensor


states = st.dictionaries(st.text(max_size=8), tensors(), max_size=5)


def bits(tensor):
    tensor = tensor.detach().resolve_conj().resolve_neg()
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.reshape(-1))
    if flat.is_floating_point():
        return [value.hex() for value in flat.double().tolist()]
    return flat.tolist()


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, tensor in expected.items():
        assert (found[name].dtype, found[name].shape) == (tensor.dtype, tensor.shape), name
        assert bits(found[name]) == bits(tensor), name


def trained():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(8, 2)).pow(3).sum().backward()
    optimizer.step()
    return model, optimizer


def rewrite(path, record, change, compression=zipfile.ZIP_STORED):
    """Change one record of a .pt file, and keep its checksums right. None drops the record."""
    with zipfile.ZipFile(path) as archive:
        records = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in records.items():
            data = change(data) if fnmatch(name, f"*/{record}") else data
            if data is not None:
                archive.writestr(name, data)


def strict_json(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    def numbers(item):
        if isinstance(item, list):
            return [numbers(inner) for inner in item]
        return float(item) if isinstance(item, str) else item

    entries = json.loads(path.read_text(encoding="utf-8"), parse_constant=refuse)
    return {
        name: torch.tensor(numbers(values), dtype=getattr(torch, dtype)).reshape(shape)
        for name, (shape, values, dtype) in entries.items()
    }
