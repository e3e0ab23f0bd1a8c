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
            marks = [i in right for i in seen]
            suspects = {
                "The padded items are counted twice. An item and its repeat are in the reports of "
                "different ranks.": sum(marks) / len(seen),
                "You divided by the number of reports, not of different items.": len(right)
                / len(seen),
                "The padding is not the last entries of the joined reports: it is spread over the "
                "ends of several ranks.": sum(marks[:size]) / size,
                "The number of items is right, but a padded item's result is still counted "
                "twice.": sum(marks) / size,
                "You divided by the largest index, and not by the number of items.": len(right)
                / (size - 1),
                "You added up the indices, and not their results.": sum(range(size)) / size,
                "This is the share of wrong items.": 1 - len(right) / size,
                "This is the number of right items, and not their share.": len(right),
                "Return a number from 0 to 1, and not a percentage.": 100 * len(right) / size,
            }
            mistake = "This is not the share of the different items that are right."
            expect(result, len(right) / size, mistake, suspects, within=1e-5)
            given = [[(i, i in right) for i in share] for share in shares]
            expect(reports, given, "The accuracy is right, but `reports` was changed.")
