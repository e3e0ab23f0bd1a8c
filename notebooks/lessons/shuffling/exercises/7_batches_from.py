# %% hints
# - `done` counts batches over the whole job, and may be more than one epoch's worth. How many
#   batches has an epoch, if the last one is short?
# - `divmod(done, per_epoch)` gives the epoch to start in, and the batches to skip in it. Skip
#   nothing in the epochs after that.
# %% explanation
# One number, kept by the training loop, is the whole state: the epoch and the place follow from it,
# and the order follows from the epoch. Only indices are skipped, so no item is loaded in vain. Give
# the result to a `DataLoader` as its `batch_sampler`.

# %% starter
def batches_from(sampler, batch_size, epochs, done):
    """Yield the batches of `epochs` epochs, as lists of indices, leaving out the first `done`."""
    for epoch in range(epochs):
        sampler.set_epoch(epoch)
        order = list(sampler)
        for start in range(0, len(order), batch_size):
            yield order[start : start + batch_size]


# %% solution
def batches_from(sampler, batch_size, epochs, done):
    per_epoch = len(range(0, len(sampler), batch_size))
    first_epoch, skip = divmod(done, per_epoch)
    for epoch in range(first_epoch, epochs):
        sampler.set_epoch(epoch)
        order = list(sampler)
        for start in range(skip * batch_size, len(order), batch_size):
            yield order[start : start + batch_size]
        skip = 0


# %% check
import math

from torch.utils.data import BatchSampler

from torchbook.lab.kit import Trial, expect

from . import entries, indices, sampler

Batches = list[list[int]]


def check(answer: Trial) -> None:
    cases = [(12, 2, 2, 0), (12, 2, 1, 1), (12, 2, 3, 2), (12, 2, 4, 7), (12, 2, 3, 3)]
    for size, batch_size, epochs, done in [*cases, (14, 3, 2, 0), (14, 3, 4, 7), (14, 4, 2, 4)]:
        samplers = [sampler(size, 2, 1, epoch, seed=3) for epoch in range(epochs)]
        job = [list(BatchSampler(one, batch_size, False)) for one in samplers]
        items, each = size // 2, len(job[0])
        note = f"len(sampler) is {items}, so an epoch has {each} batches"
        past = 0 if size == 12 else 1  # an epoch that the sampler was set to before
        note += f"; the sampler was last set to epoch {past}" * past
        result = answer(sampler(size, 2, 1, past, seed=3), batch_size, epochs, done, note=note)
        got = [indices(batch, "A batch") for batch in entries(result, "batches")]
        expected, (epoch, skip) = _resumed(job, done, each), divmod(done, each)
        suspects = {
            "[nothing-skipped] Nothing was left out.": _resumed(job, 0, each),
            "[skips-every-epoch] The first epoch resumes rightly, but the later epochs should be "
            "whole.": [batch for batches in job[epoch:] for batch in batches[skip:]],
            "[short-batch-uncounted] An epoch's short last batch counts too, in the batches that "
            "are done.": _resumed(job, done, items // batch_size),
            "[whole-set] An epoch has `len(sampler)` items, and not as many as the whole data "
            "set.": _resumed(job, done, math.ceil(size / batch_size)),
            "[epochs-restart] The orders start again from epoch 0. Go on in the epoch that was "
            "reached.": _resumed(job[: epochs - epoch], skip, each),
            "[first-order] Every epoch has the order of epoch 0. Does each get its "
            "`set_epoch`?": _resumed(job[:1] * epochs, done, each),
            "[short-batch-missing] The short last batch is missing.": [
                batch for batch in expected if len(batch) == batch_size
            ],
        }
        expect(got, expected, _first_difference(got, job, done), suspects)


def _resumed(job: list[Batches], done: int, each: int) -> Batches:
    """What is left, for someone who thinks that an epoch has `each` batches."""
    epoch, skip = divmod(done, each)
    left = job[epoch:]
    return [batch for at, batches in enumerate(left) for batch in batches[0 if at else skip :]]


def _first_difference(got: Batches, job: list[Batches], done: int) -> str:
    places = [
        (batch, f"batch {at} of epoch {epoch}")
        for epoch, batches in enumerate(job)
        for at, batch in enumerate(batches)
    ]
    for at, (yours, (wanted, place)) in enumerate(zip(got, places[done:], strict=False)):
        if yours != wanted:
            found = " or ".join(name for batch, name in places if batch == yours)
            if not found:
                return (
                    f"[items-skipped] Your batch {at} is no batch of the job. Were items skipped, "
                    "not batches?"
                )
            return f"[other-batch] Your batch {at} should be {place}, but it is {found}."
    return f"[count] You gave {len(got)} batches, and {len(places[done:])} are left."
