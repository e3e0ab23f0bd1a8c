import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader, DistributedSampler

import torchbook as tb


def sampled(size, ranks, epochs, seed=0, drop_last=False, seed_step=0):
    """What PyTorch's sampler gives for each of `epochs`."""
    orders = []
    for epoch in epochs:
        orders.append([])
        for rank in range(ranks):
            sampler = DistributedSampler(
                range(size), ranks, rank, seed=seed + seed_step * rank, drop_last=drop_last
            )
            sampler.set_epoch(epoch)
            orders[-1].append(list(sampler))
    return orders


def fair(size, epochs, seed=0, ranks=1):
    rng = np.random.default_rng(seed)
    return [list(rng.permutation(size).reshape(ranks, -1)) for _ in range(epochs)]


def codes(orders, size):
    return {finding.code for finding in tb.audit_orders(orders, size).findings}


def subjects(orders, size):
    findings = tb.audit_orders(orders, size).findings
    return [finding.subject for finding in findings if finding.code == "same_order"]


@pytest.mark.parametrize("drop_last", [False, True])
def test_pytorchs_sampler_is_healthy_and_evening_out_is_a_note(drop_last):
    for size, ranks in itertools.product([0, 1, 2, 3, 4, 5, 8, 10, 101], [1, 2, 3, 4, 7]):
        report = tb.audit_orders(sampled(size, ranks, range(6), drop_last=drop_last), size)
        assert report.ok, (size, ranks, report)
        assert any("evened out" in note for note in report.notes) == bool(size % ranks)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 6, 7, 8, 10])
def test_a_long_fair_job_on_a_tiny_dataset_is_healthy(size):
    assert codes(fair(size, 1000), size) == set()


def test_fair_shuffles_are_seldom_accused():
    shapes = itertools.product([2, 4, 6, 8], [2, 3, 10, 30], range(100))
    accused = sum(
        not tb.audit_orders(fair(size, epochs, seed, ranks=2), size).ok
        for seed, (size, epochs, _) in enumerate(shapes)
    )
    assert accused <= 2  # of 1,600


@pytest.mark.parametrize(
    ("size", "ranks", "epochs"),
    [(8, 2, 3), (8, 1, 2), (5, 1, 3), (3, 4, 6), (2, 1, 13), (999, 4, 2)],
)
def test_forgotten_set_epoch(size, ranks, epochs):
    assert codes(sampled(size, ranks, [0] * epochs), size) == {"same_order"}


def test_a_repeat_that_chance_explains_is_a_note():
    report = tb.audit_orders([[[2, 0, 1]]] * 2, 3)
    assert report.ok
    assert "chance" in report.notes[0]


def test_epochs_need_not_be_adjacent():
    assert subjects(sampled(50, 2, [0, 1, 2, 1, 3, 0]), 50) == ["epochs 1 and 3", "epochs 0 and 5"]


def test_tiny_dataset_faults_stand_out_from_chance_repeats():
    healthy = fair(4, 200)
    assert codes(healthy + [healthy[-1]] * 10, 4) == {"same_order"}  # stuck late
    assert codes(healthy + healthy[:10], 4) == {"same_order"}  # resumed from epoch 0


def test_one_rank_that_never_reshuffles_is_named():
    orders = sampled(80, 2, range(3))
    for epoch in orders:
        epoch[1] = orders[0][1]
    first = tb.audit_orders(orders, 80).findings[0]
    assert (first.code, first.subject) == ("same_order", "epochs 0, 1 and 2")
    assert "rank 1" in first.message


@pytest.mark.parametrize("size", [40, 1000, 100_000])
@pytest.mark.parametrize(
    "disturb",
    [
        lambda a, b: [b, a],
        lambda a, b: [np.roll(a, 3), np.roll(b, 5)],
        lambda a, b: [a[: len(a) * 3 // 4], b[: len(b) * 3 // 4]],
        lambda a, b: [np.r_[a[1], a[0], a[2:]], np.r_[b[1], b[0], b[2:]]],
    ],
    ids=["ranks swapped", "shifted", "cut short", "two items swapped"],
)
def test_near_repeats(size, disturb):
    orders = fair(size, 3, ranks=2)
    assert subjects([*orders, disturb(*orders[1])], size) == ["epochs 1 and 3"]


def test_fixed_shards_that_are_reshuffled_are_healthy():
    rng = np.random.default_rng(0)
    orders = [[rng.permutation(50), 50 + rng.permutation(50)] for _ in range(30)]
    report = tb.audit_orders(orders, 100)
    assert report.ok and ["split never changes" in note for note in report.notes] == [True]
    assert tb.audit_orders(fair(100, 2, ranks=2), 100).notes == ()


def test_items_that_no_epoch_has_are_found_though_each_epoch_looks_evened_out():
    (fault,) = tb.audit_orders(fair(100, 8, ranks=4), 103).findings
    assert (fault.code, fault.subject) == ("samples_missing", "all 8 epochs")
    assert "3 of 103 items (100, 101 and 102)" in fault.message
    assert codes(sampled(103, 4, range(8), drop_last=True), 103) == set()


def batched(orders, batch):
    def load(share):
        return torch.cat(list(DataLoader(share, batch, drop_last=True)))

    return [[load(share) for share in epoch] for epoch in orders]


@pytest.mark.parametrize("epochs", [2, 8])
@pytest.mark.parametrize(
    ("size", "ranks", "batch"), [(103, 1, 10), (103, 4, 8), (100, 2, 16), (1000, 3, 64)]
)
def test_a_loaders_drop_last_is_a_note_unless_it_drops_the_same_items(size, ranks, batch, epochs):
    for seed in range(0, 100, 10):
        report = tb.audit_orders(batched(sampled(size, ranks, range(epochs), seed), batch), size)
        assert report.ok and "drop_last" in report.notes[0]
    stuck = batched(sampled(size, ranks, [0] * 8), batch)
    assert codes(stuck, size) == {"same_order", "samples_missing"}


@pytest.mark.parametrize("size", [100, 1001, 5000])
@pytest.mark.parametrize(("ranks", "recorded"), [(2, 1), (3, 2), (5, 4), (7, 6), (8, 6)])
def test_a_record_that_lacks_a_rank_never_passes_for_drop_last(size, ranks, recorded):
    orders = [epoch[:recorded] for epoch in sampled(size, ranks, range(2))]
    for record in (orders, batched(orders, 8)):
        assert "samples_missing" in codes(record, size)


def test_what_a_loaders_drop_last_does_not_excuse():
    assert codes(batched(sampled(100, 2, range(8)), 8), 102) == {"samples_missing"}  # never seen
    orders = batched(sampled(100, 2, range(4)), 8)
    orders[2] = [share[:40] for share in orders[2]]
    assert [fault.subject for fault in tb.audit_orders(orders, 100).findings] == ["epoch 2"]


def test_a_seed_for_each_rank():
    assert codes(sampled(100, 2, [0, 5], seed_step=1), 100) == {"ranks_overlap", "samples_missing"}


def test_an_iterable_dataset_with_two_workers():
    assert codes([[[0, 0, 1, 1, 2, 2, 3, 3]]], 4) == {"duplicates"}


@pytest.mark.parametrize(
    ("epoch", "size", "expected"),
    [
        ([[0, 1, 2], [0, 1, 2]], 3, {"ranks_overlap"}),
        ([[0, 1], [2, 0]], 4, {"ranks_overlap", "samples_missing"}),
        ([[0, 1, 0], [2, 3]], 4, {"duplicates"}),  # few, but they even nothing out
        ([[0, 1], [2]], 4, {"samples_missing"}),
        ([[0], [1]], 4, {"samples_missing"}),  # as many drops as ranks
        ([[0, 0], [1, 2]], 3, set()),  # libtorch may pad within a rank
        ([[0, 1], [2]], 3, set()),
        ([[]], 1, {"samples_missing"}),
    ],
)
def test_what_counts_as_evening_out(epoch, size, expected):
    assert codes([epoch], size) == expected


@settings(max_examples=150)
@given(st.lists(st.lists(st.integers(0, 5), max_size=6), min_size=1, max_size=4), st.booleans())
def test_the_split_agrees_with_counting_by_sets(epoch, vast):
    size = 10**12 if vast else 6
    seen = list(itertools.chain(*epoch))
    expected = {
        "duplicates": any(len(set(share)) < len(share) for share in epoch),
        "ranks_overlap": any(set(a) & set(b) for a, b in itertools.combinations(epoch, 2)),
        "samples_missing": len(set(seen)) < size,
    }
    level = len(set(map(len, epoch))) == 1 and abs(len(seen) - size) < len(epoch)
    excused = level and len(set(seen)) == min(len(seen), size)
    assert codes([epoch], size) == {code for code in expected if expected[code] and not excused}


def test_messages_count_and_name_the_items():
    report = tb.audit_orders([[[0, 1, 1], [0, 4, 5]]], 12)
    assert [finding.message for finding in report.findings] == [
        "1 of 12 items (0) went to more than one rank.",
        "1 of 12 items (1) came more than once to the same rank.",
        "8 of 12 items (2, 3, 6, 7, 8 and 3 more) went to no rank.",
    ]


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        torch.tensor,
        lambda orders: np.array(orders, dtype=np.uint64),
        lambda orders: np.array(orders, dtype=object),
        lambda orders: torch.tensor(orders, dtype=torch.uint8),
        lambda orders: torch.tensor(orders).permute(2, 1, 0).contiguous().permute(2, 1, 0),
        lambda orders: [torch.tensor(epoch) for epoch in orders],
        lambda orders: [[list(torch.tensor(share)) for share in epoch] for epoch in orders],
        lambda orders: ((iter(share) for share in epoch) for epoch in orders),
        lambda orders: {number: dict(enumerate(epoch)) for number, epoch in enumerate(orders)},
    ],
)
def test_any_container_reads_alike(convert):
    orders = sampled(21, 2, [0, 1, 0], seed_step=7)
    assert tb.audit_orders(convert(orders), np.int64(21)) == tb.audit_orders(orders, 21)


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        ([[[0, 1], [2, 4]]], r"orders\[0\]\[1\]\[1\]: index 4 is out of range"),
        ([[[-1]]], "index -1 is out of range"),
        ([[[2**70]]], f"index {2**70} is out of range"),
        ([[[-1, 2**63]]], "index -1 is out of range"),
        (np.full((1, 1, 1), 2**64 - 1, np.uint64), "out of range"),
        ([[0, 1, 2, 3]], r"orders\[0\]\[0\]: expected a list of indices.*one process"),
        (torch.arange(4), r"orders\[0\]: expected a list of ranks"),
        ([[[0, 1], 2]], r"orders\[0\]\[1\]"),
        ([[[0, [1, 2]]]], "join batches"),
        ([[[torch.tensor([0, 1]), torch.tensor([2])]]], "join batches"),
        (torch.zeros(1, 1, 2, 2, dtype=torch.long), "join batches"),
        ([[[0, 1], [2, 3]], [[0, 1, 2, 3]]], r"orders\[1\]: expected 2 ranks"),
        ([[[0.5]]], "indices, found float"),
        (torch.ones(1, 1, 2, dtype=torch.bfloat16, requires_grad=True), "integer indices"),
        ([[[True, False]]], "found bool"),
        ([[["0"]]], "found str"),
        ([[[0, None]]], "found NoneType"),
        ([[{0, 1}]], "found set"),
        ({1: [[0]]}, "found dict"),
        (None, "found NoneType"),
        ([], "at least one epoch"),
        ([[]], "at least one rank"),
    ],
)
def test_unreadable_orders(orders, message):
    with pytest.raises(ValueError, match=message):
        tb.audit_orders(orders, 4)


@pytest.mark.parametrize("size", [-1, 4.0, None, True, range(4), torch.arange(4)])
def test_bad_size(size):
    with pytest.raises((TypeError, ValueError), match="len.dataset"):
        tb.audit_orders([[[0]]], size)


def test_changes_nothing():
    orders = torch.tensor(sampled(100, 2, [0, 0, 1], seed_step=1))
    before, state = orders.clone(), torch.get_rng_state()
    assert not tb.audit_orders(orders, 100).ok
    assert torch.equal(orders, before)
    assert torch.equal(torch.get_rng_state(), state)
