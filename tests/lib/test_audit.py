"""`torchbook::audit`. The program also checks that an audit changes nothing."""

import json
from pathlib import Path

import pytest

import torchbook as tb

FAULTS = {
    "divided after registering": ["cached_value w"],
    "and its graph used up": ["cached_value w"],
    "transposed member": ["cached_value weight"],
    "replaced member": ["no_gradient weight"],
    "tied by assignment": ["no_gradient head.weight"],
    "forgotten register_module": ["unregistered a tensor of shape [1, 2]"],
    "stale optimizer": ["stale_optimizer weight"],
    "listed twice": ["duplicate_parameter a.weight"],
    "no gradient": ["no_gradient cut", "no_gradient low", "no_gradient high"],
    "no graph at all": ["no_gradient low", "no_gradient high", "no_gradient cut"],
    "softmax of one": ["no_gradient weight", "no_gradient bias"],
    "a sample": ["no_gradient weight", "no_gradient bias"],
    "all zeros": ["no_gradient 0.weight", "no_gradient 0.bias", "no_gradient 2.weight"],
    "a running mean with a graph": ["graph_kept mean"],
    "infinite gradient": ["non_finite w"],
    "NaN output": ["non_finite output"],
    "NaN parameter": ["non_finite w"],
}


@pytest.fixture(scope="module")
def found():
    cases = Path(__file__).with_name("audit_cases.cpp").read_text()
    return json.loads(tb.cpp.run("#include <torchbook/torchbook.h>\n" + cases).stdout)


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_is_named(found, case):
    assert found[case] == FAULTS[case]


def test_sound_modules_have_no_findings(found):
    sound = {case: findings for case, findings in found.items() if case not in FAULTS}
    assert len(sound) == 11 and not any(sound.values()), sound
