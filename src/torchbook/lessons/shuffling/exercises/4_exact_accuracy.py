# %% hints
# - A padded item has the same index both times that it appears, though on different ranks.
# - A dict keeps one value for each key. Fill one from all the ranks' reports.
# %% explanation
# The index says which results are of one item, wherever the padding put them, so this holds for any
# number of ranks, shuffled or not. It is a good reason to have a validation set return each item's
# index along with the item.

# %% starter
def exact_accuracy(reports):
    """`reports[rank]` is a list of (index, correct) pairs. Returns a number from 0 to 1."""
    marks = [correct for report in reports for index, correct in report]
    return sum(marks) / len(marks)


# %% solution
def exact_accuracy(reports):
    marks = {index: correct for report in reports for index, correct in report}
    return sum(marks.values()) / len(marks)


# %% check
import itertools
import math

import torch

from ....practice import Wrong
from . import Answer, shared_number, shared_sampler


def check(answer: Answer) -> None:
    for size, replicas, shuffle in [(10, 4, False), (23, 7, True), (3, 8, True), (12, 3, True)]:
        shares = [
            list(shared_sampler(size, replicas, rank, shuffle=shuffle)) for rank in range(replicas)
        ]
        seen = list(itertools.chain(*shares))
        for right in [{shares[0][0], shares[1][0]}, set(torch.randperm(size)[::2].tolist())]:
            result = shared_number(answer([[(i, i in right) for i in share] for share in shares]))
            if math.isclose(result, len(right) / size, abs_tol=1e-5):
                continue
            mistakes = {
                sum(i in right for i in seen) / len(seen): "The padded items are counted twice.",
                len(right) / len(seen): "Divide by the number of different items.",
                sum(i in right for i in seen[:size]) / size: "The padding is not the last entries "
                "of the joined reports: it is spread over the ends of several ranks.",
                sum(i in right for i in seen) / size: "The number of items is right, but a "
                "padded item's result is still counted twice.",
                100 * len(right) / size: "Return a number from 0 to 1, not a percentage.",
            }
            known = (why for value, why in mistakes.items() if abs(value - result) < 1e-5)
            raise Wrong(
                f"{len(right)} of {size} items are right, on {replicas} ranks, so the accuracy is "
                f"{len(right) / size:.3f}, but you got {result:.3f}. "
                + next(known, "Count each index once, whichever ranks report it.")
            )
