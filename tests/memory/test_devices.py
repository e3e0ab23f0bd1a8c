"""Devices on which `data_ptr()` is no address."""

import contextlib

import pytest
import torch
import torch._lazy.ts_backend
from cloning_zoo import BATCH, ZOO, assert_same, used, values
from torch import nn

import torchbook as tb


@pytest.fixture
def lazy():
    with contextlib.suppress(RuntimeError):  # it refuses a second start
        torch._lazy.ts_backend.init()
    return torch.device("lazy")


def test_on_the_lazy_device_every_pointer_is_zero(lazy):
    ones, zeros = torch.ones(4, device=lazy), torch.zeros(4, device=lazy)
    assert ones.data_ptr() == zeros.data_ptr() == 0
    assert (tb.relation(ones, zeros), tb.relation(ones, ones[1:])) == ("separate", "overlap")
    assert "4 float32 on lazy" in tb.show(ones=ones, zeros=zeros).text

    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)).to(lazy)
    twin, other = tb.clone(model), nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)).to(lazy)
    assert tb.compare(model, twin).ok and not tb.compare(model, other).ok
    tb.soft_update(other, twin)
    assert torch.equal(other(BATCH.to(lazy)).cpu(), model(BATCH.to(lazy)).cpu())


def test_a_tie_that_the_lazy_device_hides_is_refused(lazy):
    model = nn.Linear(2, 2).to(lazy)
    model.transposed = nn.Buffer(model.weight.detach().t())
    with pytest.raises(ValueError, match="does not say where"):
        tb.clone(model)
    other = nn.Linear(2, 2).to(lazy)
    other.transposed = nn.Buffer(model.weight.detach())
    with pytest.raises(ValueError, match="shares memory"):
        tb.soft_update(other, model)


@pytest.mark.parametrize("build", ZOO[:12])
def test_where_a_pointer_is_a_handle_as_on_mps(build, monkeypatch):
    """A mock: the handles of all buffers lie within each other's lengths."""
    model = used(build)
    expected = values(model)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    monkeypatch.setattr(torch.UntypedStorage, "data_ptr", lambda storage: 64)
    x = torch.arange(6)
    relations = [tb.relation(x[:3], y) for y in (x + 1, x[2:], x[3:])]
    assert relations == ["separate", "overlap", "same_storage"]
    twin = tb.clone(model)
    assert tb.compare(model, twin).ok
    monkeypatch.undo()
    assert_same(values(twin), expected)
    assert tb.compare(model, twin).ok
