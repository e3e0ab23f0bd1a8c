import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb

BYTES = 256


@st.composite
def geometries(draw):
    dtype = draw(st.sampled_from([torch.uint8, torch.bfloat16, torch.float32, torch.int64]))
    dimensions = draw(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), max_size=3))
    shape, strides = [size for size, _ in dimensions], [step for _, step in dimensions]
    return dtype, shape, strides, draw(st.integers(0, 7))


def view(memory, geometry):
    return memory.view(geometry[0]).as_strided(*geometry[1:])


def bytes_of(geometry):
    """The oracle: have torch itself list the places that the view reads."""
    size = geometry[0].itemsize
    places = torch.arange(BYTES // size).as_strided(*geometry[1:]).flatten().tolist()
    return {place * size + byte for place in places for byte in range(size)}


@settings(max_examples=400)
@given(geometries(), geometries())
def test_overlap_is_exact_for_any_strides_offsets_and_dtypes(one, other):
    memory = torch.arange(BYTES, dtype=torch.uint8)
    a, b = view(memory, one), view(memory, other)
    expected = "overlap" if bytes_of(one) & bytes_of(other) else "same_storage"
    assert tb.relation(a, b) == tb.relation(b, a) == expected
    assert tb.relation(a, view(memory.clone(), other)) == "separate"
    assert memory.equal(torch.arange(BYTES, dtype=torch.uint8)) and memory._version == 0


def test_arrays_and_tensors_together():
    array = np.arange(10.0)
    tensor = torch.from_numpy(array)
    assert tb.relation(array, array) == "same"
    assert tb.relation(array[::-1], tensor[3:4]) == "overlap"
    assert tb.relation(array[::-2], tensor[::2]) == "same_storage"
    assert tb.relation(array[:5], torch.from_numpy(array[5:])) == "same_storage"
    assert tb.relation(tensor[:5].numpy(), tensor[5:].numpy()) == "same_storage"
    assert tb.relation(np.broadcast_to(array[:2], (3, 2)), array[2:]) == "same_storage"
    assert tb.relation(array, array.copy()) == "separate"
    buffer = bytearray(8)
    assert tb.relation(np.frombuffer(buffer, "u1", 4), np.frombuffer(buffer, "u1", 4, 4)) == (
        "same_storage"
    )


def test_tensors_with_no_address_or_no_strides():
    assert tb.relation(torch.empty(0), torch.empty(0)) == "separate"
    meta = torch.empty(4, device="meta")
    assert tb.relation(meta, meta[1:]) == "overlap"
    assert tb.relation(meta, meta.clone()) == "separate"
    sparse = torch.eye(3).to_sparse()
    assert tb.relation(sparse, sparse.values()) == "overlap"
    assert tb.relation(sparse, sparse.clone()) == "separate"


def test_anything_else_is_named():
    with pytest.raises(TypeError, match="found list"):
        tb.relation(torch.ones(1), [1])
