"""nbval never moves a widget, so this does: every control, to every option or both ends."""

import importlib
import inspect
import pkgutil

import ipywidgets
import pytest

from torchbook import lessons
from torchbook.lab.display.widgets import Live


def widget_makers():
    for found in pkgutil.walk_packages(lessons.__path__, "torchbook.lessons."):
        if found.name.endswith(".widgets"):
            for name, maker in vars(importlib.import_module(found.name)).items():
                is_own = inspect.isfunction(maker) and maker.__module__ == found.name
                if is_own and maker.__annotations__.get("return") is Live:
                    yield pytest.param(maker, id=f"{found.name.split('.')[-2]}.{name}")


def settings(control):
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if hasattr(control, "_options_values"):
        return control._options_values
    if hasattr(control, "min"):
        return [control.min, control.max]
    return [not control.value]


@pytest.mark.parametrize("maker", list(widget_makers()))
def test_every_control_changes_the_picture(maker, workbook, capsys):
    live = maker()
    row, view = live.widget.children
    assert live.still.text.strip() and view.value
    for control in row.children:
        start, seen = control.value, {view.value}
        for value in settings(control):
            control.value = value
            seen.add(view.value)
        control.value = start
        assert len(seen) > 1, f"{control.description} changes nothing"
    assert capsys.readouterr().out == ""
