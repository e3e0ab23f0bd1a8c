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

_PARTS = ("model", "optimizer", "schedule")


def stopped(steps: int) -> Run:
    """A run with a past, which training a new one for as long would not repeat."""
    run = Run()
    run.train(1)
    torch.rand(1)
    run.optimizer.param_groups[0].update(weight_decay=0.5, betas=(0.8, 0.99), eps=1e-6)
    run.schedule.base_lrs = [0.02]
    run.train(steps - 1)
    return run


def check_optimizer(run: Run, old: Run) -> None:
    for parameter, before in zip(run.model.parameters(), old.model.parameters(), strict=True):
        state = run.optimizer.state.get(parameter, {})
        mistake = (
            "[no-moments] The weights are right, but the optimizer has no moments for this model. "
            "It was not loaded, or the model has new parameter objects, as after `assign=True`."
        )
        require(state, mistake, "Adam's moments", "none")
        for key, saved in old.optimizer.state[before].items():
            mistake = (
                f"[other-moments] The weights are right, but the optimizer's `{key}` is not the "
                "saved one."
            )
            expect(state.get(key), saved, mistake, of=f"The optimizer's `{key}`")
    group, saved_group = (each.optimizer.param_groups[0] for each in (run, old))
    for key in ("lr", "weight_decay", "betas", "eps"):
        mistake = (
            f"[other-{key}] The weights and the moments are right, but the optimizer's `{key}` is "
            "not the saved one. Load its `param_groups` too, and do not make or step a schedule "
            "after that."
        )
        expect(group[key], saved_group[key], mistake)


def check_schedule(run: Run, old: Run) -> None:
    right = "The model and the optimizer are right."
    mistake = (
        f"{right} [schedule-replaced] `run.schedule` was replaced by a dict. Give that to its "
        "`load_state_dict`."
    )
    require(not isinstance(run.schedule, dict), mistake, "a LambdaLR", "a dict")
    mistake = (
        f"{right} [other-optimizer] The schedule sets the rate of another optimizer. Keep the "
        "`Run`'s own."
    )
    require(run.schedule.optimizer is run.optimizer, mistake, "run.optimizer", "another one")
    mistake = f"{right} [schedule-step] The schedule has not gone on from its saved step."
    expect(run.schedule.last_epoch, old.step, mistake)
    mistake = (
        f"{right} [schedule-rate] The schedule has its step, but not its starting rate. Load all "
        "its state."
    )
    expect(run.schedule.base_lrs, old.schedule.base_lrs, mistake)


def check(answer: Trial) -> None:
    run = None
    for steps in (3, 19):
        old, earlier = stopped(steps), run
        checkpoint = copy.deepcopy({name: getattr(old, name).state_dict() for name in _PARTS})
        checkpoint["rng"], checkpoint["step"] = torch.get_rng_state(), steps
        torch.rand(1)
        entries = list(checkpoint)
        note = f"the checkpoint of a Run after {steps} steps, with options that were set by hand"
        run = answer(checkpoint, note=note)
        expect(
            list(checkpoint),
            entries,
            "[caller-changed] The checkpoint's entries changed. Only read them.",
        )
        require(hasattr(run, "schedule"), "[type] The result is not a `Run`.", "a Run", run)
        mistake = "[one-run] Two calls gave one `Run`. Make it inside the function."
        require(run is not earlier, mistake, "a new Run", "the earlier one")
        weights = run.model.state_dict()
        for key, saved in old.model.state_dict().items():
            expect(
                weights[key],
                saved,
                f"[weights] The weights were not loaded: `{key}` has other values.",
            )
        check_optimizer(run, old)
        check_schedule(run, old)
        right = "The model, the optimizer and the schedule are right."
        mistake = (
            f"{right} [other-step] `run.step` is not the saved one, so the next batch is another."
        )
        expect(run.step, steps, mistake)
        mistake = (
            f"{right} [generator] The generator is not in its saved state. It was not restored, or "
            "something used it afterwards, as `Run()` does."
        )
        is_restored = torch.get_rng_state().equal(checkpoint["rng"])
        require(is_restored, mistake, "the saved state", "another state")
        mistake = (
            "[{0}-holds-checkpoint] All five things are right, but the {0} holds the checkpoint's "
            "own tensors, such as `{1}`, so training would change them."
        )
        for key, kept in checkpoint["model"].items():
            memory(False, mistake.format("model", key), in_model=weights[key], in_checkpoint=kept)
        for place, parameter in enumerate(run.model.parameters()):
            for key, kept in checkpoint["optimizer"]["state"][place].items():
                held = run.optimizer.state[parameter][key]
                said = mistake.format("optimizer", key)
                memory(False, said, in_optimizer=held, in_checkpoint=kept)
        answer.then("run.train(2)")
        losses = run.train(2)
        torch.set_rng_state(checkpoint["rng"])
        mistake = (
            "[other-losses] All five things are right, yet the losses differ. Was the `Run`'s "
            "data changed?"
        )
        expect(losses, old.train(2), mistake)
