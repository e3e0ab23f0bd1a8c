"""Lesson 8's widget: a run resumed without some of its state."""

import copy

import ipywidgets
import torch

from torchbook.lab.kit import Live, Picture, explorer, private_random_state

from . import example, pictures
from .job import Run


def five_things() -> Live:
    """Choose which of the five things a resumed run gets back, and see its loss."""
    with private_random_state():
        checkpoint, reference = example.stopped(), Run().train(example.END)

    def draw(weights: bool, moments: bool, schedule: bool, generator: bool, place: bool) -> Picture:
        with private_random_state():
            run, saved = Run(), copy.deepcopy(checkpoint)
            if weights:
                run.model.load_state_dict(saved["model"])
            run.optimizer.load_state_dict(saved["optimizer"])
            if not moments:
                run.optimizer.state.clear()
            if schedule:
                run.schedule.load_state_dict(saved["schedule"])
            if generator:
                torch.set_rng_state(saved["rng"])
            run.step = saved["step"] if place else saved["step"] // 16 * 16
            return pictures.resumed(run.train(example.END - example.STOP), reference)

    names = ("weights", "moments", "schedule", "generator", "place")
    style = {"indent": False, "layout": {"width": "auto"}}
    return explorer(draw, **{name: ipywidgets.Checkbox(True, **style) for name in names})
