# %% hints
# - Try it on a float64 array and on a float32 array, and look at each array afterwards.
# - `as_tensor` copies only when it must. Either use a call that always copies, or do not write in
#   place.
# %% explanation
# `as_tensor` had to copy a float64 array to convert it, which hid the bug; a float32 array it
# shared. The result of a call that copies only sometimes may be someone else's memory, so read it,
# and do not write into it.

# %% given
import torch


# %% starter
def centred(array):
    data = torch.as_tensor(array, dtype=torch.float32)
    data -= data.mean()
    return data


# %% solution
def centred(array):
    data = torch.as_tensor(array, dtype=torch.float32)
    return data - data.mean()


# %% check
import numpy as np

from torchbook.lab.kit import Trial, expect, memory, numbers, require


def check(answer: Trial) -> None:
    mistake = "[integer-mean] The mean of integers is no integer. Convert to float32 first."
    answer.explain(dict.fromkeys(["could not infer output dtype", "Cannot cast ufunc"], mistake))
    for dtype in (np.float64, np.int64, np.float32):
        values = numbers(2, 3) ** 2
        array: np.ndarray = values.numpy().astype(dtype)
        result = answer(array, note=f"a NumPy array of {array.dtype}")
        changed = f"[caller-changed] The caller's {array.dtype} array was changed."
        if not np.array_equal(array, values) and torch.is_tensor(result):
            memory(
                False,
                f"{changed} Your result shares its memory: `as_tensor`, `from_numpy`, `float()` "
                "and `to()` copy only when the dtype differs.",
                array=array,
                result=result,
            )
        expect(array.tolist(), values.tolist(), changed)
        suspects = {
            "[not-centred] Nothing was subtracted from the result.": values,
            "[reversed] You subtracted the values from their mean.": values.mean() - values,
            "[rounded] The result was rounded to integers.": (values - values.mean()).trunc(),
            "[column-means] You subtracted each column's mean.": values - values.mean(0),
            "[row-means] You subtracted each row's mean.": values - values.mean(1, keepdim=True),
        }
        mistake = (
            "[other-values] The array is safe, but the result is not the values minus their mean."
        )
        expect(result, values - values.mean(), mistake, suspects, within=1e-4)
        mistake = "[dtype] The values are right, but the result should be float32."
        require(result.dtype == torch.float32, mistake, torch.float32, result.dtype)
