"""nbval never moves a widget, so this does: every control, to every option or both ends."""

import importlib
import inspect

import ipywidgets
import pytest

from torchbook.lab import course
from torchbook.lab.display.widgets import Live


def widget_makers():
    for file in sorted(course.BOOK.glob("lessons/*/widgets.py")):
        module = importlib.import_module(f"torchbook.lessons.{file.parent.name}.widgets")
        for name, maker in vars(module).items():
            is_own = inspect.isfunction(maker) and maker.__module__ == module.__name__
            if is_own and maker.__annotations__.get("return") is Live:
                yield pytest.param(maker, id=f"{file.parent.name}.{name}")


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
