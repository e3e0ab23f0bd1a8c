# %% hints
# - `result = weights` makes no new tensor. Which tensor does `/=` then write into?
# - `x /= 2` writes into `x`. `x / 2` makes a new tensor, and leaves `x` alone.
# %% explanation
# `weights / 2` puts its result in new memory, while `/=` writes into memory that the caller also
# holds. A function cannot know who else holds its argument, so it should write into it only when
# that is its stated job.

# %% given
import torch


# %% starter
def halved(weights):
    result = weights
    result /= 2
    return result


# %% solution
def halved(weights):
    return weights / 2


# %% check
from torchbook.lab.kit import Trial, expect, memory, numbers


def check(answer: Trial) -> None:
    for weights in [numbers(3), -numbers(2, 4) / 4, torch.tensor(5.0)]:
        before = weights.clone()
        result = answer(weights)
        changed = "[caller-changed] The caller's tensor changed."
        if not weights.equal(before) and torch.is_tensor(result):
            mistake = (
                f"{changed} Your result is in its memory. `=`, `detach()`, `.data`, a view and "
                "`copy.copy` all keep that memory."
            )
            memory(False, mistake, weights=weights, result=result)
        expect(weights, before, f"{changed} Which line writes into `weights`?")
        suspects = {
            "[not-halved] The result has the values of `weights`, with nothing halved.": before,
            "[rounded] The halves were rounded down.": before // 2,
        }
        mistake = "[other-values] The caller's tensor is safe, but the result is not half of it."
        expect(result, before / 2, mistake, suspects, within=1e-6)
