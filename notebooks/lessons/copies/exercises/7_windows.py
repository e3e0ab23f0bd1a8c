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


# %% starter
def windows(signal, width):
    """Row i is signal[i : i + width]. No memory is copied."""
    ...


# %% solution
def windows(signal, width):
    step = signal.stride(0)
    return signal.as_strided((len(signal) - width + 1, width), (step, step))


# %% check
import torch

from torchbook.lab.kit import Trial, expect, memory, numbers, of_type, require


def check(answer: Trial) -> None:
    answer.explain(
        {
            "out of bounds for storage": "[past-the-end] Your view reaches past the end of the "
            "memory."
        }
    )
    x = numbers(24)
    for signal, width in [
        (x[:6], 3),
        (x[:7], 2),
        (x[:4], 4),
        (x[:3], 1),
        (x[5:11], 3),
        (x[::3], 4),
        (x[2::4], 2),
    ]:
        expected = signal.unfold(0, width, 1).clone()
        result = of_type(answer(signal, width), torch.Tensor, "a matrix")
        mistake = (
            f"[shape] The shape is {tuple(result.shape)}. It needs `width` columns, and a row for "
            "each"
        )
        mistake += " place at which a whole window can start."
        if result.dim() == 2 and result.stride(0) == width * signal.stride(0) and width > 1:
            mistake += (
                " [no-overlap] Your rows do not overlap. Each should start one element later."
            )
        require(result.shape == expected.shape, mistake, expected, result)
        mistake = "[other-values] The shape is right, but row `i` is not `signal[i : i + width]`."
        if result.untyped_storage().data_ptr() == x.data_ptr():
            mistake = (
                f"[strides] Your strides are {result.stride()}. The next row and the next column "
                f"each start one element later, and these elements lie {signal.stride(0)} apart "
                "in memory."
            )
            if result.storage_offset() != signal.storage_offset():
                mistake = (
                    f"[offset] Your view starts at place {result.storage_offset()} of the memory, "
                    f"and `signal` at {signal.storage_offset()}. Keep the offset that `signal` "
                    "has."
                )
        expect(result, expected, mistake)
        mistake = "The values are right, but they are a copy in new memory, and not a view."
        memory(True, mistake, signal=signal, result=result)
