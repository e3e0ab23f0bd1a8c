"""`torchbook export slides`."""

from .decks import export

__all__ = ["export"]
