"""Drawing random numbers without disturbing those of the notebook."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch


class RandomState:
    """The global generators of Python, NumPy and torch, as they were when this was made."""

    def __init__(self, devices: Iterable[torch.device] = ()) -> None:
        # The lazy device, for one, has no generator of its own.
        self.devices = [d for d in set(devices) if hasattr(_backend(d), "get_rng_state")]
        self.python, self.numpy = random.getstate(), np.random.get_state(legacy=False)
        self.cpu = torch.get_rng_state()
        self.others = [torch.get_device_module(d).get_rng_state(d) for d in self.devices]

    def was_drawn_from(self) -> bool:
        now = RandomState(self.devices)
        return not (
            self.python == now.python
            and repr(self.numpy) == repr(now.numpy)
            and all(map(torch.equal, [self.cpu, *self.others], [now.cpu, *now.others]))
        )

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)
        torch.set_rng_state(self.cpu)
        for device, state in zip(self.devices, self.others, strict=True):
            torch.get_device_module(device).set_rng_state(state, device)


@contextmanager
def private_random_state() -> Iterator[None]:
    """Seed Python, NumPy and torch's CPU generator inside the block, and put them back after it."""
    before = RandomState()
    torch.default_generator.manual_seed(0)
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        before.restore()


def _backend(device: torch.device) -> object:
    return getattr(torch, device.type, None)
