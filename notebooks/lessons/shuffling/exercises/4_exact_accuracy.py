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

from torchbook.lab.kit import Trial, expect

from . import number, sampler


def check(answer: Trial) -> None:
    for size, replicas, shuffle in [(7, 3, False), (10, 4, True), (3, 8, True), (12, 3, True)]:
        shares = [list(sampler(size, replicas, rank, shuffle=shuffle)) for rank in range(replicas)]
        seen = [index for share in shares for index in share]
        for right in [{shares[0][0], shares[1][0]}, set(range(1, size, 2)), set(seen), set()]:
            reports = [[(i, i in right) for i in share] for share in shares]
            result = number(answer(reports, note=f"{len(right)} of the {size} items are right"))
            marks, count = [i in right for i in seen], len(right)
            suspects = {
                "[padding-counted] The padded items are counted twice. An item and its repeat are "
                "in the reports of different ranks.": sum(marks) / len(seen),
                "[divided-by-reports] You divided by the number of reports, not of different "
                "items.": count / len(seen),
                "[end-cut] The padding is not the last entries of the joined reports: it is "
                "spread over the ends of several ranks.": sum(marks[:size]) / size,
                "[repeats-summed] The number of items is right, but a padded item's result is "
                "still counted twice.": sum(marks) / size,
                "[largest-index] You divided by the largest index, and not by the number of "
                "items.": count / (size - 1),
                "[indices-summed] You added up the indices, not their results.": (size - 1) / 2,
                "[wrong-share] This is the share of wrong items.": 1 - count / size,
                "[count] This is the number of right items, and not their share.": count,
                "[percentage] Return a number from 0 to 1, not a percentage.": 100 * count / size,
            }
            mistake = "[other-value] This is not the share of the different items that are right."
            expect(result, count / size, mistake, suspects, within=1e-5)
            given = [[(i, i in right) for i in share] for share in shares]
            expect(
                reports, given, "[caller-changed] The accuracy is right, but `reports` was changed."
            )
