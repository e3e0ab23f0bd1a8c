# %% right
def exact_accuracy(reports):
    pairs = set().union(*reports)
    return len([pair for pair in pairs if pair[1]]) / len(pairs)


# %% wrong: padding-counted
def exact_accuracy(reports):
    return sum(sum(dict(report).values()) / len(report) for report in reports) / len(reports)


# %% wrong: end-cut
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    size = len(dict(pairs))
    return sum(correct for index, correct in pairs[:size]) / size


# %% wrong: divided-by-reports
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    return sum(dict(pairs).values()) / len(pairs)


# %% wrong: repeats-summed
def exact_accuracy(reports):
    pairs = [pair for report in reports for pair in report]
    return sum(correct for index, correct in pairs) / len(dict(pairs))


# %% right
# - sum(marks.values()) / len(marks)
# + torch.tensor(list(marks.values())).float().mean()

# %% wrong: count
# - / len(marks)
# +

# %% wrong: percentage
# - return sum
# + return 100 * sum


# %% wrong: largest-index
# - len(marks)
# + max(marks)
# %% wrong: indices-summed
# - marks.values()
# + marks
# %% wrong: caller-changed
# - return sum(marks.values())
# + reports.clear(); return sum(marks.values())
