"""`torchbook export site`."""

from .building import export

__all__ = ["export"]
