# %% hints
# - The checkpoint has five entries, and the function uses two. `run.schedule` has a
#   `load_state_dict` too, and `run.step` is a plain number.
# - `Run()` seeds the generator, so call `torch.set_rng_state` after it. The optimizer keeps the
#   very tensors that you load, so give it a `copy.deepcopy`.
# %% explanation
# Build everything first, load next, and restore the generator last. The model copies what it
# loads, but the optimizer keeps the tensors themselves, so without a copy its steps would change
# the checkpoint.

# %% given
import copy

import torch

from torchbook.lessons.resuming.job import Run


# %% starter
def resumed(checkpoint):
    run = Run()
    run.model.load_state_dict(checkpoint["model"])
    run.optimizer.load_state_dict(checkpoint["optimizer"])
    return run


# %% solution
def resumed(checkpoint):
    run = Run()
    run.model.load_state_dict(checkpoint["model"])
    run.optimizer.load_state_dict(copy.deepcopy(checkpoint["optimizer"]))
    run.schedule.load_state_dict(checkpoint["schedule"])
    run.step = checkpoint["step"]
    torch.set_rng_state(checkpoint["rng"])
    return run


# %% check
from torchbook.lab.kit import Trial, expect, memory, require


def check(answer: Trial) -> None:
    for steps in (3, 19):
        old = Run()
        old.train(steps)
        saved = {
            name: getattr(old, name).state_dict() for name in ("model", "optimizer", "schedule")
        }
        checkpoint = copy.deepcopy(saved)
        checkpoint["rng"], checkpoint["step"] = torch.get_rng_state(), steps
        torch.rand(1)
        entries = list(checkpoint)
        run = answer(checkpoint, note=f"the checkpoint of a Run after {steps} steps")
        expect(list(checkpoint), entries, "The checkpoint's entries changed. Only read them.")
        require(hasattr(run, "train"), "The result is not a `Run`.", "a Run", run)
        expect(run.model[3].bias, old.model[3].bias, "The weights were not loaded.")
        state = run.optimizer.state.get(run.model[3].bias, {})
        mistake = (
            "The optimizer has no moments for this model. It was not loaded, or the model has new "
            "parameter objects, as after `assign=True`."
        )
        require(state, mistake, "Adam's moments", "none")
        rate, wanted = (each.optimizer.param_groups[0]["lr"] for each in (run, old))
        mistake = (
            "The optimizer's rate is not the saved one. A schedule overwrites the rate when it is "
            "made or stepped. Did that happen after the optimizer was loaded?"
        )
        expect(rate, wanted, mistake)
        mistake = "`run.schedule` was replaced by a dict. Give that to its `load_state_dict`."
        require(not isinstance(run.schedule, dict), mistake, "a LambdaLR", "a dict")
        expect(run.schedule.last_epoch, steps, "The schedule has not gone on from its saved step.")
        expect(run.step, steps, "`run.step` is not the saved one, so the next batch is another.")
        is_restored = torch.get_rng_state().equal(checkpoint["rng"])
        mistake = (
            "The generator is not in its saved state. It was not restored, or `Run()` came later."
        )
        require(is_restored, mistake, "the saved state", "another state")
        mistake = "The optimizer holds the checkpoint's own tensors, so training would change them."
        for key, kept in checkpoint["optimizer"]["state"][3].items():
            memory(False, mistake, in_optimizer=state[key], in_checkpoint=kept)
        answer.then("run.train(2)")
        losses = run.train(2)
        torch.set_rng_state(checkpoint["rng"])
        expect(losses, old.train(2), "The losses are not those of a run that never stopped.")
