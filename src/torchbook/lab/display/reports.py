"""The helper's reports as pictures. The reports themselves know nothing of notebooks."""

import importlib
from typing import Any

from .picture import Picture

# The module here that draws each class. By name, so that nothing is imported until one is shown.
_DRAWN = {
    ("torchbook.diagnostics.activations.comparing", "ActivationsReport"): "activations",
    ("torchbook.diagnostics.orders.report", "OrdersReport"): "orders",
}


def draw_report(report: Any) -> Picture:
    """Return the picture of a report of `compare_activations` or `audit_orders`."""
    if module := _DRAWN.get((type(report).__module__, type(report).__name__)):
        return importlib.import_module(f".{module}", __package__).draw(report)
    raise TypeError(
        "draw_report: expected a report of compare_activations or audit_orders, found "
        f"{type(report).__name__}"
    )


def register(shell: Any) -> None:
    """Have this IPython shell show such reports as pictures."""
    html = shell.display_formatter.formatters["text/html"]
    for module, name in _DRAWN:
        html.for_type_by_name(module, name, lambda report: draw_report(report)._repr_html_())
