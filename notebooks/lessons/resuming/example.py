"""What the set-up cell of each part needs: a run that was stopped, and one that was not."""

import copy
from pathlib import Path
from typing import Any

import torch

from torchbook.lab.kit import keep_cpp

from .job import Run

STOP, END = 70, 130  # steps


def stopped() -> dict[str, Any]:
    """Return the whole checkpoint of a run after 70 steps, as part 1 writes it."""
    run = Run()
    run.train(STOP)
    states = {name: getattr(run, name).state_dict() for name in ("model", "optimizer", "schedule")}
    return copy.deepcopy(states) | {"rng": torch.get_rng_state(), "step": run.step}


def define_cpp() -> None:
    """Define part 3's C++ functions for the cells that say `--use job`."""
    keep_cpp("job", Path(__file__).with_name("job.cpp").read_text("utf-8"))
