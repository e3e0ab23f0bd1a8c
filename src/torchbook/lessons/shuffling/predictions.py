from ...practice import ERROR, Predictions

PREDICTIONS = Predictions(__file__)

PREDICTIONS.add(
    "whose_epoch",
    "The epoch is set to 1 before the loader is made, and to 2 after. Whose order does it give?",
    {
        "epoch 0": "That would need the loader to make a fresh sampler. It keeps what it gets.",
        "epoch 1": "The loader has the sampler as it was when `make_data_loader` was called. "
        "What happens to `sampler` after that never reaches it.",
        "epoch 2": "That would need the loader to hold the same object as `sampler`, as it would "
        "in Python.",
    },
)
PREDICTIONS.add(
    "copied_members",
    "A struct is copied, and then the original's three epochs become 1. What does the copy hold?",
    {
        "0 0 0": "That would need copying a pointer or a handle to copy what it leads to.",
        "0 1 0": "The pointer is shared, and so is the tensor: a `Tensor` is a handle too.",
        "0 1 1": "Copying a struct copies each member. A copy of a number is another number, but "
        "a copy of a pointer or a handle leads to the same place.",
        "1 1 1": "That would need `copy` to be a second name, as in Python. It is a new struct.",
    },
)
PREDICTIONS.add(
    "forgotten_epoch",
    "Neither loop calls `set_epoch`. How many different orders does each loader give?",
    {
        "3 1": "`shuffle=True` draws from the global generator, which moves on. "
        "`DistributedSampler` seeds a generator of its own from the epoch, which is still 0.",
        "3 3": "That would need the sampler to count its own passes. It waits to be told.",
        "1 1": "`shuffle=True` needs no epoch: each pass takes a new seed from the global "
        "generator.",
    },
)
PREDICTIONS.add(
    "seed_per_rank",
    "Each of two ranks has a seed of its own. How much of the data does neither see in an epoch?",
    {
        "0%": "That would need the ranks to take different halves of one shuffle. They have "
        "made two shuffles.",
        "25%": "Each rank takes an unrelated half. An item escapes one with chance 1/2, and both "
        "with chance 1/4. Another quarter is seen twice.",
        "50%": "That would need both ranks to take the very same half.",
        ERROR: "The ranks never compare their seeds, so nothing can notice.",
    },
)
PREDICTIONS.add(
    "stream_workers",
    "Two workers read the stream of four items defined above. What does the loader deliver?",
    {
        "[0, 1, 2, 3]": "That would need the workers to share one iterator, or to agree on who "
        "takes what. Each has its own copy, and knows nothing of the other.",
        "[0, 1, 2, 3, 0, 1, 2, 3]": "Each worker does read it all, but the loader takes from "
        "them in turn.",
        "[0, 0, 1, 1, 2, 2, 3, 3]": "Each worker reads the whole of its own copy, and the loader "
        "takes from them in turn.",
    },
)
PREDICTIONS.add(
    "read_ahead",
    "The training loop has received one item, number 0. Which index will the sampler give next?",
    {
        "1": "That holds with no workers. Workers are given their indices ahead of time.",
        "2": "That would be one index for each worker. The loader keeps more than that in hand.",
        "5": "The loader keeps two batches on order for each worker (its `prefetch_factor`), so "
        "it sent out four indices at the start, and a fifth when it delivered the first. Items 1 "
        "to 4 are on their way, and have not been trained on.",
        ERROR: "The loader has not used the sampler up. It reads only a little way ahead.",
    },
)
