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
from torch.utils.data import BatchSampler

from ....practice import require
from . import Answer, shared_entries, shared_indices, shared_sampler


def check(answer: Answer) -> None:
    cases = [
        (24, 4, 2, 0, "With nothing done, it should yield every batch of every epoch."),
        (24, 4, 1, 2, "It should leave out the first `done` batches: batches, not items."),
        (24, 4, 3, 2, "The first epoch resumes rightly, but the later epochs should be whole."),
        (24, 4, 4, 7, "Go on in the epoch reached, in its order. Each has `len(sampler)` items."),
        (24, 4, 3, 3, "The job stopped just as an epoch ended, and should begin the next."),
        (22, 4, 4, 7, "An epoch's short last batch counts as a batch too."),
        (30, 2, 2, 16, "The job had finished, so nothing is left."),
    ]
    for size, batch_size, epochs, done, advice in cases:
        samplers = [shared_sampler(size, 2, 1, epoch, seed=3) for epoch in range(epochs)]
        whole = [batch for one in samplers for batch in BatchSampler(one, batch_size, False)]
        result = answer(shared_sampler(size, 2, 1, seed=3), batch_size, epochs, done)
        batches = [shared_indices(batch) for batch in shared_entries(result, "batches")]
        require(
            batches == whole[done:],
            f"{advice}\nlen(sampler)={size // 2}, {batch_size=}, {epochs=}, {done=}\n"
            f"expected {whole[done:]}\ngot      {str(batches)[:300]}",
        )
