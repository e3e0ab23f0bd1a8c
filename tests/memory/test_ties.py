import itertools
import random

import pytest
import torch

from torchbook.memory import Region
from torchbook.memory.ties import copy_together, overlaps, tie_leaders


def random_views(seed):
    """Views of one block whose values are their own addresses, so that overlap shows in values."""
    rng, block = random.Random(seed), torch.arange(200)
    row = rng.choice([1, 6, 10])
    views = []
    for _ in range(rng.randint(2, 7)):
        shape = rng.randint(0, 4), rng.randint(1, 3)
        views.append(block.as_strided(shape, (row * rng.randint(0, 3), 1), rng.randint(0, 30)))
    return views


def meeting(views):
    sets = [set(view.flatten().tolist()) for view in views]
    return {(i, j) for i, j in itertools.permutations(range(len(views)), 2) if sets[i] & sets[j]}


def found(views):
    pairs = {(i, j) for one, other in overlaps(views) for i in one for j in other if i != j}
    return pairs | {(j, i) for i, j in pairs}


def test_overlaps_and_copies_agree_with_listing_every_element():
    for seed in range(300):
        views = random_views(seed)
        copies = copy_together(views)
        assert found(views) == found(copies) == meeting(views), seed
        assert all(map(torch.equal, views, copies)), seed
        assert found([views[0], copies[0]]) == set(), seed


def test_ties_follow_chains():
    x = torch.arange(9)
    assert tie_leaders([x[:2], x[3:5], x[6:], x[1:4]]) == [0, 0, 2, 0]


@pytest.mark.parametrize("axis", [0, 1])
def test_rows_and_columns_of_one_matrix_are_not_tried_pair_by_pair(axis, monkeypatch):
    tried = []
    monkeypatch.setattr(Region, "overlaps", lambda *pair: tried.append(pair))
    assert not list(overlaps(torch.zeros(300, 300).unbind(axis)))
    assert len(tried) < 300
