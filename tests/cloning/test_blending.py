import copy

import pytest
import torch
from cloning_zoo import BATCH, ZOO, Counting, Net, assert_same, lazy, tied, used, values
from torch import nn

import torchbook as tb

pytestmark = pytest.mark.filterwarnings("error:soft_update")


def scalar(value, dtype=torch.float32):
    return Net(w=nn.Parameter(torch.tensor([value], dtype=dtype)))


@pytest.mark.parametrize("tau", [0, 0.25, 1])
@pytest.mark.parametrize("build", ZOO)
def test_every_tensor_moves_once_in_place_and_the_source_stays(build, tau):
    target, source = used(build, seed=1), used(build, seed=2)
    old, new = values(target), values(source)
    homes = [(id(p), p.data_ptr()) for p in target.parameters()]
    tb.soft_update(target, source, tau)
    for key, actual in values(target).items():
        if tau == 1 or not (actual.is_floating_point() or actual.is_complex()):
            assert_same(actual, new[key])
        elif tau == 0:
            assert_same(actual, old[key])
        else:
            expected = (1 - tau) * old[key] + tau * new[key]
            slack = 0.1 if key == "float8" else 4 * torch.finfo(actual.dtype).eps
            torch.testing.assert_close(actual, expected, rtol=slack, atol=slack, equal_nan=True)
    assert_same(values(source), new)
    assert homes == [(id(p), p.data_ptr()) for p in target.parameters()]
    if tau == 1:
        assert tb.compare(source, target).findings == []


def test_batch_norm_statistics_come_along():
    online, target = nn.BatchNorm1d(1, momentum=1.0), nn.BatchNorm1d(1)
    online(torch.tensor([[9.0], [10.0], [11.0]]))
    tb.soft_update(target, online)
    assert target.eval()(torch.tensor([[10.0]])).item() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("tau", [0.3, 1])
@pytest.mark.parametrize("build", ZOO[:10])
def test_a_shared_encoder_is_left_alone(build, tau):
    encoder = used(build)
    online, target = (Net(encoder=encoder, head=scalar(value)) for value in (2, 1))
    before = values(online)
    tb.soft_update(target, online, tau)
    assert_same(values(online), before)
    assert target.head.w.item() == pytest.approx(1 + tau)


def test_a_hard_update_replaces_nan_and_a_soft_one_keeps_constants_exact():
    target = scalar(torch.nan)
    tb.soft_update(target, scalar(3))
    assert target.w.item() == 3
    table, mask = torch.rand(100), torch.tensor([-torch.inf, 0])
    frozen = nn.Parameter(mask, requires_grad=False)
    source = Net(buffers={"table": table, "floor": torch.tensor([-torch.inf, 2])}, mask=frozen)
    target = tb.clone(source)
    target.floor[1] = 0
    tb.soft_update(target, source, 0.1)
    assert torch.equal(target.table, table)
    assert torch.equal(target.mask, mask)
    assert target.floor.tolist() == [-torch.inf, pytest.approx(0.2)]


@pytest.mark.parametrize("tau", [0.005, 0.5, 0.9])
@pytest.mark.parametrize("trainable", [False, True])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_an_infinity_is_blended_as_the_formula_says(tau, trainable, dtype):
    for rows in ([-torch.inf, 0], [-torch.inf, 8]), ([0, 0], [torch.inf, 8]):
        old, new = (torch.tensor(row, dtype=dtype) for row in rows)
        target, source = (Net(w=nn.Parameter(x.clone(), trainable)) for x in (old, new))
        tb.soft_update(target, source, tau)
        torch.testing.assert_close(target.w.detach(), (1 - tau) * old + tau * new)


def test_a_step_lost_in_rounding_warns_and_a_wider_target_mends_it():
    source = scalar(2, torch.bfloat16)
    with pytest.warns(RuntimeWarning, match="lost in rounding: `w` is torch.bfloat16") as caught:
        tb.soft_update(scalar(1, torch.bfloat16), source, 0.001)
    assert caught[0].filename == __file__
    target = scalar(1)
    for _ in range(1000):
        tb.soft_update(target, source, 0.001)
    assert target.w.item() == pytest.approx(1.6323, abs=1e-4)


@pytest.mark.parametrize(("dtype", "tau"), [(torch.bfloat16, 0.5), (torch.float32, 0.05)])
def test_arriving_is_not_stalling(dtype, tau):
    target, source = nn.Linear(40, 40, dtype=dtype), nn.Linear(40, 40, dtype=dtype)
    for _ in range(300):
        tb.soft_update(target, source, tau)
    torch.testing.assert_close(target.weight, source.weight)


def test_autograd_learns_of_the_write():
    target = nn.Linear(4, 4)
    loss = target(BATCH.clone().requires_grad_()).sum()
    tb.soft_update(target, nn.Linear(4, 4), 0.5)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_target_made_in_inference_mode_can_be_updated():
    with torch.inference_mode():
        target = scalar(1)
    tb.soft_update(target, scalar(2), 0.5)
    assert target.w.item() == 1.5


def test_extra_state_is_copied_and_caches_of_another_size_are_skipped():
    target, source = Counting(), used(Counting)
    for module, size in ((target, 2), (source, 5)):
        module.register_buffer("cache", torch.zeros(size), persistent=False)
    tb.soft_update(target, source, 0.5)
    assert target.notes["calls"] == 1
    assert target.notes["scale"] is not source.notes["scale"]
    assert len(target.cache) == 2


def swapped():
    source = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    return nn.Sequential(source[1], source[0]), source


def transposed():
    source = nn.Linear(2, 2)
    return Net(weight=nn.Parameter(source.weight.t()), bias=nn.Parameter(torch.ones(2))), source


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (lambda: (nn.Linear(3, 3), nn.Linear(3, 3, bias=False)), "`bias` is in the target but"),
        (lambda: (nn.Linear(3, 3, bias=False), nn.Linear(3, 3)), "`bias` is in the source but"),
        (lambda: (nn.Linear(2, 3), nn.Linear(2, 1)), r"(?s)`weight` has shape.*`bias` has shape"),
        (lambda: (nn.Linear(2, 2).half(), nn.Linear(2, 2)), "float16 in the target"),
        (lambda: (scalar(1), Net(buffers={"w": torch.tensor([1])})), "int64 in the source"),
        (lambda: (nn.Linear(2, 2), nn.DataParallel(nn.Linear(2, 2))), "differ by `module.`"),
        (lambda: (nn.Linear(2, 2), nn.Linear(2, 2, device="meta")), "no values in the source"),
        (lambda: (used(lazy), lazy()), "still lazy in the source"),
        (lambda: (nn.Linear(4, 4), Counting()), "`_extra_state` is in the source"),
        (lambda: (tied(), nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))), "tied in the target"),
        (swapped, "`0.weight` shares memory with the source's `1.weight`"),
        (transposed, "`weight` shares memory with the source's `weight`"),
    ],
)
def test_a_mismatch_raises_before_anything_is_written(pair, message):
    target, source = pair()
    before = values(target)
    with pytest.raises(ValueError, match=message):
        tb.soft_update(target, source, 0.5)
    assert_same(values(target), before)


def test_a_long_mismatch_leads_with_its_cause_and_is_short():
    def blocks(*sizes):
        return nn.Sequential(*(nn.Linear(*sizes) for _ in range(300)))

    for target, source, cause in [
        (blocks(1, 1), Net(body=blocks(1, 1), head=nn.Linear(1, 1)), "differ by `body.`"),
        (blocks(1, 2), blocks(2, 1), "[1, 2] in the source: transposed"),
        (blocks(1, 1), nn.Sequential(*(nn.Linear(n + 2, 1) for n in range(300))), "has shape"),
        (Net(a=blocks(1, 1)), Net(b=blocks(1, 1)), "`a.*` (all 600) are in the target"),
    ]:
        with pytest.raises(ValueError) as caught:
            tb.soft_update(target, source)
        assert cause in str(caught.value).splitlines()[1] and len(str(caught.value)) < 1500


@pytest.mark.parametrize("alias", [lambda model: model, copy.copy])
def test_updating_a_network_from_itself_warns(alias):
    model = nn.Linear(2, 2)
    with pytest.warns(RuntimeWarning, match="the source's own, so nothing moves") as caught:
        tb.soft_update(alias(model), model, 0.5)
    assert caught[0].filename == __file__


def test_bad_arguments():
    for tau in (-0.1, 1.5, torch.nan):
        with pytest.raises(ValueError, match="expected tau from 0"):
            tb.soft_update(scalar(1), scalar(2), tau)
    with pytest.raises(TypeError, match="number as tau"):
        tb.soft_update(scalar(1), scalar(2), "0.5")
    with pytest.raises(TypeError, match=r"one number as tau, found shape \[2\]"):
        tb.soft_update(scalar(1), scalar(2), torch.ones(2))
    with pytest.raises(TypeError, match="as source, found OrderedDict"):
        tb.soft_update(scalar(1), scalar(2).state_dict())
