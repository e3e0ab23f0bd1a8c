# %% hints
# - There are two faults. `torch.expm1(y)` computes `exp(y) - 1` without first rounding `exp(y)` to
#   1, which mends the small end.
# - For the large end, avoid `exp` of a large positive number. What is `softplus(50)`, to float32's
#   precision? `torch.where` can pick between two formulas.
# - Or use one formula: `exp(y) - 1` is `exp(y) * (1 - exp(-y))`. Take the logarithm of each factor,
#   and write the second with `expm1`.
# %% explanation
# `expm1` keeps the digits that subtracting from 1 would lose, and the large end never computes a
# large `exp`. The formula in a textbook and the formula for floating point are often different
# ones, so test an inverse at both ends of its range.

# %% given
import torch


# %% starter
def inverse_softplus(y):
    return (y.exp() - 1).log()


# %% solution
def inverse_softplus(y):
    return y + (-torch.expm1(-y)).log()


# %% check
import math

from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer


def check(answer: Answer) -> None:
    cases = [0.5, 1.0, 3.0, 6.0, 12.0, 1e-8, 1e-30, 1e-5, 0.003, 89.0, 25.0, 1e4, 1e30]
    results = tensor_of(answer(torch.tensor(cases)), (len(cases),)).tolist()
    for y, result in zip(cases, results, strict=True):
        expected = y if y > 40 else math.log(math.expm1(y))
        if 0.1 < y < 20:
            why = "The formula must still hold for ordinary values."
        elif math.isfinite(result):
            why = "It is finite, but softplus of it is not `y`. Keep the digits; do not clip."
        elif y < 1:
            why = "For so small a `y`, its `exp` rounds to 1, and the subtraction leaves 0."
        elif y > 710:
            why = "Even in float64, `exp` is infinite from 710 on. Do not compute it for such `y`."
        else:
            why = "Float32 ends at 3e38, so `exp` and `expm1` overflow beyond 88.7."
        require(
            math.isclose(result, expected, rel_tol=1e-4, abs_tol=1e-4),
            f"For {y:g} the raw value should be {expected:.5g}, but yours is {result:.5g}. {why}",
        )
