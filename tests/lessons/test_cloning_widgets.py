"""What lesson 2 says that its widgets show."""

from torchbook.lessons.cloning import widgets


def networks_that_fail(way):
    live = widgets.copies()
    row, view = live.widget.children
    network, copy_by = row.children
    copy_by.value, failed = way, set()
    for name in network.options:
        network.value = name
        if "faithful and independent" not in view.value:
            failed.add(name)
    return failed


def test_which_ways_of_copying_fail_on_which_networks():
    assert networks_that_fail("tb.clone") == set()
    assert networks_that_fail("load_state_dict") == {"a non-persistent buffer"}
    hard = {"a transposed tie", "a hook", "a stored activation"}
    assert networks_that_fail("copy.deepcopy") == hard


def test_in_bfloat16_fewer_larger_steps_get_further():
    row, view = widgets.trailing().widget.children
    tau, every, dtype = row.children
    dtype.value = "bfloat16"
    assert "ends at 1.7" in view.value
    tau.value, every.value = 0.1, 10
    assert "ends at 2.0" in view.value
