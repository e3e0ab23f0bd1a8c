"""The examples that `tb.clone?` and the like show are true."""

import doctest

import pytest
import torch

import torchbook as tb

NAMES = ["relation", "show", "clone", "soft_update", "compare", "watch", "audit", "audit_orders"]
NAMES += ["NonNegativeParameter", "TanhParameter"]


@pytest.mark.parametrize("name", NAMES)
def test_the_example_runs_as_shown(name):
    call = getattr(tb, name)
    names = {"torch": torch, "nn": torch.nn, name: call}
    example = doctest.DocTestParser().get_doctest(call.__doc__, names, name, None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed
