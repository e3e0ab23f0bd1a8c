# %% hints
# - In the widget, try 4 rows, 3 columns and both strides 1. What does each row read?
# - The next row starts one element of `signal` later, and so does the next column. But one element
#   of `signal` is `signal.stride(0)` places of memory, which is not always 1.
# - There are `len(signal) - width + 1` rows. Left out, the offset is that of `signal`.
# %% explanation
# Both strides are one step of `signal`, so neighbouring rows read the same memory, and a million
# windows cost no more than the signal does. `signal.unfold(0, width, 1)` builds this same view.
# Treat it as read-only: one write would change several windows.

# %% given
import torch


# %% starter
def windows(signal, width):
    """Row i is signal[i : i + width]. No memory is copied."""
    ...


# %% solution
def windows(signal, width):
    step = signal.stride(0)
    return signal.as_strided((len(signal) - width + 1, width), (step, step))


# %% check
from ....memory import relation
from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer


def check(answer: Answer) -> None:
    memory = torch.randn(40)
    cases = [
        (memory[:6], 3, "The shape is right, but row `i` should be `signal[i : i + width]`."),
        (memory[:9], 2, "It works for one width only. Row `i` should be `signal[i : i + width]`."),
        (memory[:4], 4, "With a width as long as the signal, the one row should be the signal."),
        (
            memory[5:12],
            3,
            "It fails on a signal such as `x[5:]`, whose first element is not the first in "
            "memory. Keep the offset that `signal` has.",
        ),
        (
            memory[::3],
            4,
            "It fails on a signal such as `x[::3]`, whose elements lie 3 apart in memory. Both "
            "of your strides have to allow for `signal.stride(0)`.",
        ),
    ]
    for signal, width, mistake in cases:
        expected = signal.unfold(0, width, 1).clone()
        given = f" for {len(signal)} elements and a width of {width}"
        result = tensor_of(answer(signal, width), expected.shape, given=given)
        require(result.equal(expected), mistake)
        require(
            relation(result, signal) == "overlap",
            "The values are right, but they are a copy in new memory. Describe the windows with "
            "a shape and strides over the memory that `signal` already has.",
        )
