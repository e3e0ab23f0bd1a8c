"""Live widgets that leave a meaningful still wherever there is no kernel."""

import gc
from collections.abc import Callable
from typing import Any

import ipywidgets

from .picture import Picture, paragraph, stack

WIDGET = "application/vnd.jupyter.widget-view+json"


class Live:
    """A widget for a notebook, and a still for a web page, a slide or a test."""

    def __init__(self, widget: ipywidgets.Widget, still: Picture) -> None:
        self.widget, self.still = widget, still

    def __repr__(self) -> str:
        return self.still.text

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return {WIDGET: view, "text/html": self.still._repr_html_(), "text/plain": self.still.text}


def explorer(draw: Callable[..., Picture], **controls: Any) -> Live:
    """Show `draw(**values)` under the controls, and draw it again whenever one of them moves."""
    view = ipywidgets.HTML()

    def redraw(change: object = None) -> Picture:
        # With torch loaded, a full collection takes longer than a drawing. It can wait.
        collecting = gc.isenabled()
        gc.disable()
        try:
            picture = draw(**{name: control.value for name, control in controls.items()})
            view.value = picture._repr_html_()
        finally:
            if collecting:
                gc.enable()
        return picture

    settings = []
    for name, control in controls.items():
        control.description = control.description or name.replace("_", " ")
        control.style.description_width = "initial"
        control.layout.margin = "2px 18px 2px 0"
        control.observe(redraw, "value")
        value = getattr(control, "label", control.value)
        settings.append(f"{control.description} `{value}`")
    row = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
    caption = paragraph(f"A still of a widget, with {', '.join(settings)}.")
    return Live(ipywidgets.VBox([row, view]), stack(caption, redraw()))
