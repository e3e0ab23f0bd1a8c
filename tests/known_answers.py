"""An exercise's known answers, by their verdict. All are model-labelled."""

from torchbook.workbook.proving import known_answers


def right_answers(exercise):
    return [known.code for known in known_answers(exercise) if known.status == "passed"]


def wrong_answers(exercise):
    """Pairs of a diagnosis and the code that must draw it."""
    return [(k.phrase, k.code) for k in known_answers(exercise) if k.status == "wrong"]
