"""One file for each exercise. What several of their checks share is here."""

from collections.abc import Callable
from typing import Any

Answer = Callable[..., Any]
