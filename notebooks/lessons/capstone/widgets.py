"""The capstone's widget: what each faulty part does to the curves, without its code."""

import ipywidgets

from torchbook.lab.kit import Live, Picture, explorer

from . import imitation, pictures

_PIECES = ("save_network", "noise_level", "restore_networks", "training_rows", "take_back")


def faults() -> Live:
    """Put the fault back into any of the five parts, and see where the curves leave."""
    boxes = {
        id: ipywidgets.Checkbox(
            description=f"fault in {id}", indent=False, layout={"width": "auto"}
        )
        for id in _PIECES
    }
    return explorer(_with_faults, **boxes)


def _with_faults(**faulty: bool) -> Picture:
    losses = imitation.curves(frozenset(id for id in faulty if faulty[id]))
    return pictures.against(losses, imitation.curves(frozenset()), imitation.IN_CPP)
