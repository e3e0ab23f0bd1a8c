"""Sweep each widget's settings: its words, its code and its picture must say the same."""

import copy
import html
import itertools
import re

import pytest
import torch
from torch.utils.data import DistributedSampler

import torchbook as tb
from torchbook.lab.display.picture import GREEN
from torchbook.lessons.capstone import widgets as capstone
from torchbook.lessons.cloning import widgets as cloning
from torchbook.lessons.copies import widgets as copies
from torchbook.lessons.reparameterization import widgets as reparameterization
from torchbook.lessons.serialization import widgets as serialization
from torchbook.lessons.shuffling import widgets as shuffling


def sweep(live, thin=None):
    """Yield each combination of settings, and its HTML. `thin` gives a slice for a long control."""
    row, view = live.widget.children

    def visit(controls):
        if not controls:
            yield [control.value for control in row.children], html.unescape(view.value)
            return
        control, *rest = controls
        if hasattr(control, "options"):
            values = [o[1] if isinstance(o, tuple) else o for o in control.options]
        elif hasattr(control, "min"):
            count = round((control.max - control.min) / control.step) + 1
            values = [control.min + i * control.step for i in range(count)]
        else:
            values = [False, True]
        for value in values[(thin or {}).get(control.description, slice(None))]:
            control.value = value
            yield from visit(rest)

    return visit(row.children)


def every(step):
    return slice(None, None, step)


def code_in(page):
    return re.search(r"<pre.*?>(.*?)</pre>", page, re.DOTALL)[1]


def test_operations_write_to_the_chosen_element_and_say_what_changed():
    for (_, _, element), page in sweep(copies.operations()):
        *making, write = code_in(page).splitlines()
        names = {"torch": torch, "copy": copy}
        if "RuntimeError" in page:
            with pytest.raises(RuntimeError):
                exec(code_in(page), names)
            continue
        exec("\n".join(making), names)
        before = names["x"].clone()
        exec(write, names)
        places = list(itertools.product(*map(range, names["y"].shape)))
        assert write == f"y{list(places[element])} = 99"
        assert ("did not change" in page) == names["x"].equal(before)


def test_strides_refuse_just_the_views_that_leave_memory():
    thin = {"rows": every(3), "offset": every(5), "row stride": every(2)}
    for (rows, columns, offset, down, across), page in sweep(copies.strides(), thin):
        last = offset + (rows - 1) * down + (columns - 1) * across
        assert (f"would be at place {last}," in page) == (last > 11)
        assert ("<svg" in page) == (last <= 11)


def test_copies_are_called_faithful_only_when_their_own_code_makes_them_so():
    failed = {}
    for (network, way), page in sweep(cloning.copies()):
        if "faithful and independent" not in page:
            failed.setdefault(way, set()).add(network)
            continue
        building = code_in(page).partition("twin = ")[0]

        def build_another(building=building):
            exec(building, inner := {"torch": torch, "nn": torch.nn})
            return inner["model"]

        names = {"torch": torch, "nn": torch.nn, "copy": copy, "tb": tb}
        exec(code_in(page), names | {"build_another": build_another}, names)
        model, twin = ({**vars(m), **m.state_dict()} for m in (names["model"], names["twin"]))
        for key in (key for key, value in model.items() if torch.is_tensor(value)):
            assert model[key].equal(twin[key]) and tb.relation(model[key], twin[key]) == "separate"
    assert "tb.clone" not in failed
    assert failed["load_state_dict"] == {"a non-persistent buffer", "a stored activation"}
    assert failed["copy.deepcopy"] == {"a transposed tie", "a hook", "a stored activation"}
    assert "batch norm" in failed["copy_ each parameter"]


def test_in_bfloat16_fewer_larger_steps_get_further():
    pages = sweep(cloning.trailing(), {"tau": slice(3, 7, 3), "every": slice(0, 4, 3)})
    ends = {tuple(values): float(re.search(r"ends at (\d\.\d)", p)[1]) for values, p in pages}
    assert (ends[0.01, 1, "bfloat16"], ends[0.1, 10, "bfloat16"]) == (1.7, 2.0)
    assert {end for (tau, n, dtype), end in ends.items() if n == 1 and dtype == "float32"} == {2.0}


def test_a_file_loads_as_saved_and_a_flipped_value_never_does():
    thin = {"dtype": slice(1, 2), "byte": every(23)}
    for (format, _, _, byte, flip), page in sweep(serialization.file_bytes(), thin):
        assert f"Byte {byte} belongs to" in page
        assert re.search(r"It loads|The reader refuses: \S", page)
        assert flip or "loads as saved" in page
        if flip and "belongs to element" in page:
            assert ("refuses" if format == ".pt" else "without complaint, changed") in page


def test_the_bars_of_the_formats_are_as_long_as_their_numbers():
    for _, page in sweep(serialization.formats(), {"values": every(2), "tensors": every(3)}):
        widths = [float(w) for w in re.findall(r'<rect [^>]*width="([\d.]+)"', page)[:4]]
        sizes = [float(size) for size in re.findall(r">(\d+\.\d\d)</text>", page)[:4]]
        assert sizes[-1] == 1  # raw bytes
        assert widths == pytest.approx([max(widths) * s / max(sizes) for s in sizes], abs=2)


def test_slopes_mark_a_value_that_is_off_the_chart():
    for (function, _, raw), page in sweep(reparameterization.slopes(), {"raw": every(80)}):
        assert ("off the chart" in page) == (function == "exp" and raw == 20)
        assert ("No gradient gets through" in page) == ("and slope 0. " in page)


def test_descent_marks_a_path_that_is_off_the_chart():
    for _, page in sweep(reparameterization.descent()):
        spans = re.findall(r">([\w.+-]+) to ([\w.+-]+)</td>", page)
        assert len(spans) == 4
        if any(float(low) < 0.002 or float(high) > 400 for low, high in spans):
            assert "off the chart" in page


def test_the_grid_is_green_just_when_the_orders_are_right():
    thin = {"size": slice(0, 9), "seed": slice(0, 3, 2)}
    for (size, replicas, seed, drop_last, mistake), page in sweep(shuffling.grid(), thin):
        right = []
        for epoch, rank in itertools.product(range(4), range(replicas)):
            sampler = DistributedSampler(range(size), replicas, rank, True, seed, drop_last)
            sampler.set_epoch(epoch)
            right += sampler
        drawn = [int(item) for item in re.findall(r">(\d+)\*?</span>", page)]
        assert (f"solid {GREEN}" in page) == (drawn == right), (size, replicas, seed, mistake)


def test_the_workers_moral_follows_from_what_they_hold():
    for (workers, persistent, epoch, rng), page in sweep(
        shuffling.holders(), {"workers": every(2)}
    ):
        stale = bool(workers) and persistent and epoch == "a number"
        assert ("stuck at epoch 0" in page) == stale == ("has epoch 2" not in page)
        assert ("as each other" in page) == (workers > 1 and rng == "copied")
        repeats = bool(workers) and rng == "copied" and not persistent
        assert ("Every epoch draws the same" in page) == repeats


def test_the_jobs_agree_just_when_no_fault_is_ticked():
    for ticked, page in sweep(capstone.faults()):
        assert ("The jobs agree" in page) == (not any(ticked)) == ("first difference" not in page)
