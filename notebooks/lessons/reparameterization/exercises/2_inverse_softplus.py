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

from torchbook.lab.kit import Trial, Wrong, expect, tensor_of


def check(answer: Trial) -> None:
    one_branch = "An `if` picks one formula for a whole tensor. `torch.where` picks for each value."
    answer.explain({"is ambiguous": f"[one-branch] {one_branch}"})
    cases = [0.5, 1.0, 3.0, 6.0, 12.0, 1e-8, 1e-30, 1e-5, 0.003, 89.0, 25.0, 1e4, 1e30]
    for batch in [torch.tensor(cases), *torch.logspace(-30, 30, 600).split(10)]:
        results = tensor_of(answer(given := batch.clone()), batch.shape)
        expect(given, batch, "[caller-changed] The caller's `y` changed. Some line writes into it.")
        for y, result in zip(batch.tolist(), results.tolist(), strict=True):
            expected = y if y > 40 else math.log(math.expm1(y))
            if _close(result, expected):
                continue
            if _close(answer.answer(torch.tensor([y])).item(), expected):
                name = "one-branch"
                why = f"the result is right for that value alone, but not among these. {one_branch}"
            elif math.isnan(result):
                name = "not-a-number"
                why = "the result is NaN, as `inf - inf`, `0 * inf` and `log(-1)` are."
                if y < 20:
                    why += " Nothing is large here, so look at the sign of what `log` gets."
            elif result == y:
                name = "y-itself"
                why = "the result is `y` itself. That is accurate only from about 10 up."
            elif 0.001 < y < 20 and _close(result, math.log(y)):
                name = "log-itself"
                why = "the result is `log(y)`. That is accurate only below about 0.001."
            elif 0.1 < y < 20:
                name = "ordinary"
                why = "the result is wrong. The formula must still hold for ordinary values."
            elif result == -math.inf:
                name = "small-end"
                why = "the result is the logarithm of 0. So small a `y` is lost next to 1."
            elif result == math.inf:
                name = "overflow"
                why = "something overflowed. `exp` does so from 89 in float32, and 710 in float64."
            else:
                name = "digits-lost"
                why = "digits are lost. Rounding, an added constant or a clamp can each do that."
            raise Wrong(f"[{name}] Where `y` is {y:.3g}, {why}", expected, result)


def _close(result: float, expected: float) -> bool:
    return math.isclose(result, expected, rel_tol=2e-4, abs_tol=2e-4)
