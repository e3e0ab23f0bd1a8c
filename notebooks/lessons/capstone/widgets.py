"""The capstone's widget: what each faulty part does to the curves, without its code."""

import ipywidgets

from torchbook.lab.course import all_lessons
from torchbook.lab.kit import Live, Picture, explorer

from . import NOTEBOOK, imitation, pictures


def faults() -> Live:
    """Put the fault back into any of the five parts, and see where the curves leave."""
    [lesson] = (lesson for lesson in all_lessons() if lesson.notebook == NOTEBOOK)
    boxes = {
        id: ipywidgets.Checkbox(
            description=f"fault in {id}", indent=False, layout={"width": "auto"}
        )
        for id in lesson.exercises
    }
    return explorer(_with_faults, **boxes)


def _with_faults(**faulty: bool) -> Picture:
    losses = imitation.curves(frozenset(id for id in faulty if faulty[id]))
    return pictures.against(losses, imitation.curves(frozenset()), imitation.IN_CPP)
