"""The name under which the current course's `lessons/` folder is imported, and then the book's."""

from .lab import course

__path__ = [str(folder / "lessons") for folder in dict.fromkeys([course.home(), course.BOOK])]
