"""What earlier releases wrote. A release's files never change."""

from pathlib import Path

DATA = Path(__file__).parent / "released" / "data"
