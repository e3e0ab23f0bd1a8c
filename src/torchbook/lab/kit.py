"""All that a course's checks, widgets and plots import. `docs/authoring.md` describes each name."""

from ..diagnostics.report import Finding
from ..support.randomness import private_random_state
from .cpp.cells import keep as keep_cpp
from .display import svg
from .display.picture import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    MONO,
    RED,
    SERIES,
    Picture,
    card,
    listing,
    paragraph,
    stack,
    table,
)
from .display.plots import figure, picture
from .display.reports import draw_report
from .display.show import draw
from .display.widgets import Live, explorer
from .practice.expecting import (
    NO_GRAD,
    expect,
    gradient,
    memory,
    numbers,
    of_type,
    require,
    same,
    tensor_of,
    unchanged,
)
from .practice.trial import Trial, Wrong

__all__ = [
    "AMBER",
    "BLUE",
    "Finding",
    "GREEN",
    "GREY",
    "Live",
    "MONO",
    "NO_GRAD",
    "Picture",
    "RED",
    "SERIES",
    "Trial",
    "Wrong",
    "card",
    "draw",
    "draw_report",
    "expect",
    "explorer",
    "figure",
    "gradient",
    "keep_cpp",
    "listing",
    "memory",
    "numbers",
    "of_type",
    "paragraph",
    "picture",
    "private_random_state",
    "require",
    "same",
    "stack",
    "svg",
    "table",
    "tensor_of",
    "unchanged",
]
