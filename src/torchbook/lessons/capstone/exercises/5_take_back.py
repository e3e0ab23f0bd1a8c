# %% hints
# - With the other parts sound, the loss jumps back to where it was when the job left Python. After
#   a call, give the network and `tb.load_state(path)` to `tb.compare`.
# - Take `tensor = layer.state_dict()['bias']` from a small layer, and draw both with `tb.show`,
#   before and after `tensor.data = torch.zeros_like(tensor)`.
# - See "`set_data` changes the object" in lesson 1. Which call writes into memory?
# %% explanation
# This was lesson 1's fault. A state dict holds new tensor objects over the network's memory.
# Assigning to `.data` pointed each of those objects at other memory, and wrote nothing, so three
# epochs of training were dropped. `copy_` writes, for every holder.

# %% given
import torch

import torchbook as tb


# %% starter
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict().items():  # these share the network's memory
        tensor.data = saved[name]


# %% solution
def take_back(network, path):
    saved = tb.load_state(path)
    for name, tensor in network.state_dict().items():
        tensor.copy_(saved[name])


# %% check
import tempfile
from pathlib import Path

from torch import nn

from ....checkpoints import save_state
from ....memory import relation
from ....practice import require
from . import Answer, shared_networks


def check(answer: Answer) -> None:
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network in shared_networks():
            objects, views = network.state_dict(keep_vars=True), network.state_dict()
            old = {name: tensor.clone() for name, tensor in views.items()}
            saved = {name: torch.randn_like(tensor) for name, tensor in views.items()}
            save_state(saved, path)
            answer(network, str(path))
            after = network.state_dict(keep_vars=True)
            require(after.keys() == old.keys(), "The network's state dict has other keys now.")
            for name, tensor in after.items():
                is_parameter = isinstance(objects[name], nn.Parameter)
                subject = f"The {'parameter' if is_parameter else 'buffer'} `{name}`"
                layout = "" if views[name].is_contiguous() else ", which is not contiguous,"
                require(
                    not tensor.equal(old[name]),
                    f"{subject}{layout} still has its old values. Nothing wrote to its memory.",
                )
                require(
                    tensor.equal(saved[name]), f"{subject} changed, but not to the file's values."
                )
                require(
                    tensor is objects[name],
                    f"{subject} has the right values, in a new tensor object. The job's optimizer "
                    "still holds the old one, so training would stop.",
                )
                require(
                    relation(tensor, views[name]) == "overlap",
                    f"{subject} has the right values, but was pointed at other memory. A view or "
                    "a state dict taken earlier still sees the old values.",
                )
                require(tensor.requires_grad or not is_parameter, f"{subject} needs its gradient.")
