"""nbgrader's settings for a Torchbook course. It reads them when run in the course's folder."""

from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, Execute

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.CourseDirectory.course_id = "torchbook"
c.CourseDirectory.ignore.extend(["scratch", "progress.json", "progress.lock"])

# For one cell. nbgrader's own 30 s is too short for some lessons, and for C++ built by g++.
c.Execute.timeout = 180


def release_starters(notebook: Any, resources: Any) -> tuple[Any, Any]:
    """Hand out each exercise's starter. nbgrader's stub is Python, even in a C++ cell, and most
    exercises ask for a repair of the code that they start with."""
    for cell in notebook.cells:
        if "torchbook" in cell.metadata:
            cell.source = cell.metadata.pop("torchbook")["starter"]
    return notebook, resources


def tests_last(notebook: Any, resources: Any) -> tuple[Any, Any]:
    """Run the tests after all other cells, so that an answer further down counts too."""
    for place, cell in enumerate(notebook.cells):
        cell.metadata["place"] = place
    notebook.cells.sort(key=lambda cell: "require_pass(" in cell.source)
    return notebook, resources


def tests_back(notebook: Any, resources: Any) -> tuple[Any, Any]:
    notebook.cells.sort(key=lambda cell: cell.metadata.pop("place"))
    return notebook, resources


steps = list(Autograde.class_traits()["autograde_preprocessors"].default())
steps[steps.index(Execute) : steps.index(Execute) + 1] = [tests_last, Execute, tests_back]
c.Autograde.autograde_preprocessors = steps

steps = list(GenerateAssignment.class_traits()["preprocessors"].default())
steps.insert(steps.index(ClearSolutions) + 1, release_starters)
c.GenerateAssignment.preprocessors = steps
