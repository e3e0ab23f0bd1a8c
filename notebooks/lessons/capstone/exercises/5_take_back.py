# %% hints
# - With the other pieces correct, the loss jumps back to where it was when the job left Python.
#   After a call, give the network and `tb.load_state(path)` to `tb.compare`.
# - Take `tensor = layer.state_dict()['bias']` from a small layer, and draw both with `tb.show`,
#   before and after `tensor.data = torch.zeros_like(tensor)`.
# - See "`set_data` changes the object" in lesson 1, part 5. Which call writes into memory?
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

from torchbook import save_state
from torchbook.lab.kit import NO_GRAD, Trial, expect, memory, require, unchanged

from . import networks

_ERRORS = NO_GRAD | {
    "0-dim": "[indexed-0d] `gain` is 0-d, so it cannot be indexed. Use `copy_`.",
    **dict.fromkeys(
        ["must match the size", "broadcast shape"],
        "[paired-by-place] Two tensors of different shapes were paired. The file has its own "
        "order, so pair them by name.",
    ),
}


def check(answer: Trial) -> None:
    answer.explain(_ERRORS)
    with tempfile.TemporaryDirectory(prefix="torchbook-") as folder:
        path = Path(folder, "network.safetensors")
        for network, note in networks():
            objects, views = network.state_dict(keep_vars=True), network.state_dict()
            old = {name: tensor.clone() for name, tensor in views.items()}
            saved = {name: torch.randn_like(tensor) for name, tensor in views.items()}
            save_state(dict(reversed(saved.items())), path)
            kept = unchanged(network=network)
            answer(network, str(path), note=note)
            after = network.state_dict(keep_vars=True)
            expect(
                sorted(after), sorted(old), "[keys] The network's state dict has other keys now."
            )
            for name, tensor in after.items():
                is_parameter = isinstance(objects[name], torch.nn.Parameter)
                subject = f"The {'parameter' if is_parameter else 'buffer'} `{name}`"
                unwritten = (
                    f"[unwritten] {subject} still has its old values. Nothing wrote to its memory. "
                    "`=` moves a name or a tensor object, and `a.copy_(b)` writes into `a` only."
                )
                if not views[name].is_contiguous():
                    unwritten += (
                        " [flattened-copy] It is not contiguous, so `flatten` or `reshape` makes "
                        "a copy."
                    )
                mistake = f"[other-values] {subject} changed, but not to the file's values."
                expect(tensor, saved[name], mistake, {unwritten: old[name]}, of=subject)
                mistake = (
                    f"[new-object] {subject} has the right values, in a new tensor object. "
                    "Whatever held the old one, such as the job's optimizer, still holds that."
                )
                require(tensor is objects[name], mistake, "the same object", "another")
                mistake = f"{subject} has the right values, but was pointed at other memory."
                memory(True, mistake, now=tensor, earlier_view=views[name])
            kept()
