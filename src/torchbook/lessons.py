"""The name under which the current course's `lessons/` folder is imported."""

from .workbook.book import shipped

__path__ = [str(shipped("notebooks") / "lessons")]
