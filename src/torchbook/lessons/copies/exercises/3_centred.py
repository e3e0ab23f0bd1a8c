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

from ....practice import require
from ....practice.expecting import tensor_of
from . import Answer


def check(answer: Answer) -> None:
    for dtype in (np.float64, np.int64, np.float32):
        array: np.ndarray = (np.random.rand(3, 4) * 20 + 3).astype(dtype)
        before = array.copy()
        result = tensor_of(answer(array), array.shape)
        require(
            np.array_equal(array, before),
            f"The caller's {array.dtype} array was changed. For that dtype, your tensor and the "
            "array are the same memory.",
        )
        require(
            result.dtype == torch.float32,
            f"From a {array.dtype} array the result is {result.dtype}, but it should be float32.",
        )
        require(
            np.allclose(result.detach().numpy(), before - before.mean(), atol=1e-4),
            "The array is safe, but the result is not the values minus the mean of them all.",
        )
