import itertools
import random
from pathlib import Path

import pytest
import torch
from torch.utils.data import DistributedSampler

import torchbook as tb

HERE = Path(__file__).parent


def cases():
    """Every small shape, then random ones; all go through one C++ program."""
    for size, replicas, drop_last in itertools.product(range(7), range(1, 9), [0, 1]):
        for rank in range(replicas):
            yield [size, replicas, rank, 0, 0, drop_last, 2, 0]
    rng = random.Random(0)
    for _ in range(300):
        size, replicas = rng.randrange(rng.choice([10, 300])), rng.randint(1, rng.choice([4, 40]))
        seed = rng.choice([rng.randrange(100), 2**32 - 1, rng.randrange(-(2**63), 2**63), -1])
        epoch = rng.randrange(rng.choice([5, 2**40]))
        loader = [rng.randint(1, 9), rng.choice([0, 1, 3])]
        yield [size, replicas, rng.randrange(replicas), seed, epoch, rng.randrange(2), *loader]
    yield [200_003, 64, 63, 1, 2, 0, 256, 2]


def test_a_loader_delivers_exactly_pythons_indices():
    rows = list(cases())
    source = (HERE / "sampler_orders.cpp").read_text()
    result = tb.cpp.run(source, {"cases": torch.tensor(rows)}, ["seen", "lengths"]).tensors
    passes = iter(result["seen"].split(result["lengths"].tolist()))
    for row in rows:
        size, replicas, rank, seed, first, drop_last = row[:6]
        sampler = DistributedSampler(range(size), replicas, rank, True, seed, bool(drop_last))
        for epoch in [first, first + 1, first]:
            sampler.set_epoch(epoch)
            assert next(passes).tolist() == list(sampler), row


@pytest.fixture(scope="module")
def outcomes():
    lines = tb.cpp.run((HERE / "sampler_cases.cpp").read_text()).stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines)


ERRORS = {
    "position too large": "position must be from 0 to 4, but is 5",
    "zero replicas": "num_replicas must be at least 1, but is 0",
    "rank too large": "rank must be from 0 to 1 when num_replicas is 2, but is 2",
    "negative rank": "but is -1",
    "negative size": "but is -8",
    "empty batch": "batch_size must be at least 1",
    "other replicas": "has num_replicas 4, but the archive was saved with num_replicas 2",
    "other seed": "saved with seed 7",
    "other archive": "Load an archive that EpochSampler saved",
    "unordered loader": "enforce_ordering(false)",
}


def test_sharing_and_resuming(outcomes):
    assert outcomes["resumes through a loader"] == "ok"
    assert {name: text for name, text in outcomes.items() if text != "ok"}.keys() == ERRORS.keys()


@pytest.mark.parametrize("name", ERRORS)
def test_errors(outcomes, name):
    assert ERRORS[name] in outcomes[name]
