# %% right
def exact_accuracy(reports):
    pairs = set().union(*reports)
    return len([pair for pair in pairs if pair[1]]) / len(pairs)


# %% wrong: counted twice
def exact_accuracy(reports):
    return sum(sum(dict(report).values()) / len(report) for report in reports) / len(reports)


# %% wrong: not the last entries
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    size = len(dict(pairs))
    return sum(correct for index, correct in pairs[:size]) / size


# %% wrong: different items
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    return sum(dict(pairs).values()) / len(pairs)


# %% wrong: still counted twice
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    return sum(correct for index, correct in pairs) / len(dict(pairs))


# %% right
# - sum(marks.values()) / len(marks)
# + torch.tensor(list(marks.values())).float().mean()

# %% wrong: number of right items
# - / len(marks)
# +

# %% wrong: not a percentage
# - return sum
# + return 100 * sum


# %% wrong: the largest index
# - len(marks)
# + max(marks)
# %% wrong: added up the indices
# - marks.values()
# + marks
# %% wrong: `reports` was changed
# - return sum(marks.values())
# + reports.clear(); return sum(marks.values())
