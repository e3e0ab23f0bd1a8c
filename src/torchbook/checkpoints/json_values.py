"""Turn a tensor's JSON values into a dtype, refusing any that it cannot hold."""

import math
from typing import Any

import numpy as np
import torch

from .common import Unusable, dtype_name

_BATCH_VALUES = 1 << 16
_NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


class Values:
    """The dtype comes after the values in the file, so they wait in arrays that lose nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.kinds: set[type] = set()
        self.pending: list[Any] = []
        self.batches: list[np.ndarray] = []

    def extend(self, values: list[Any]) -> None:
        self.pending += values
        if len(self.pending) >= _BATCH_VALUES:
            self._pack()

    def tensor(self, dtype: torch.dtype | None) -> torch.Tensor:
        self._pack()
        if dtype is None:
            only = {bool: torch.bool, int: torch.int64}
            dtype = next((only[k] for k in only if self.kinds == {k}), torch.float32)
        if self.kinds and (dtype == torch.bool) != (bool in self.kinds):
            wanted = "true or false" if dtype == torch.bool else "numbers"
            raise Unusable(f"{self.name!r} is {dtype_name(dtype)}, so its values must be {wanted}.")
        result = torch.empty(sum(map(len, self.batches)), dtype=dtype, device="cpu")
        start = 0
        for batch in self.batches:
            result[start : start + len(batch)] = self._converted(batch, dtype)
            start += len(batch)
        return result

    def _pack(self) -> None:
        values, self.pending = self.pending, []
        if not values:
            return
        kinds = set(map(type, values))
        self.kinds |= kinds
        if not kinds <= {bool, int, float}:
            for value in values:
                self._check(value)
        if bool in self.kinds and len(self.kinds) > 1:
            raise Unusable(f"{self.name!r} mixes true or false with numbers. Use one or the other.")
        if kinds == {bool}:
            self.batches.append(np.array(values, np.bool_))
        elif kinds == {int} and min(values) >= -(2**63) and max(values) < 2**63:
            self.batches.append(np.array(values, np.int64))
        elif kinds == {int} and min(values) >= 0 and max(values) < 2**64:
            self.batches.append(np.array(values, np.uint64))
        else:
            self.batches.append(self._floats(values))

    def _check(self, value: Any) -> None:
        if isinstance(value, list):
            raise Unusable(
                f"the values of {self.name!r} do not match its shape: expected a number, found "
                "a list. Write them with tolist()."
            )
        if not isinstance(value, int | float) and not (type(value) is str and value in _NON_FINITE):
            found = "null" if value is None else "an object" if type(value) is dict else repr(value)
            raise Unusable(
                f'{self.name!r} holds {found[:40]}: expected a number, true, false, "NaN", '
                '"Infinity" or "-Infinity".'
            )

    def _floats(self, values: list[Any]) -> np.ndarray:
        try:
            floats = np.array(values, np.float64)  # NumPy reads the three names too
            if all(type(values[index]) is str for index in np.flatnonzero(np.isinf(floats))):
                return floats
        except OverflowError:
            pass
        raise Unusable(f"{self.name!r} holds a number that is too large for any dtype.")

    def _converted(self, batch: np.ndarray, dtype: torch.dtype) -> torch.Tensor:
        if dtype == torch.bool:
            return torch.from_numpy(batch)
        if dtype.is_floating_point:
            exact, info = torch.from_numpy(batch.astype(np.float64)), torch.finfo(dtype)
            rounded = exact.to(dtype).double()
            overflows = exact.isfinite() & (exact.abs() > info.max * (1 + info.eps))
            kept = (exact.isinf() == rounded.isinf()) & (exact.isnan() == rounded.isnan())
            fits = (kept & ~overflows).numpy()
        else:
            limits = torch.iinfo(dtype)
            fits = (batch >= limits.min) & (batch <= limits.max)
            if batch.dtype == np.float64:  # 3.0 is an integer; beyond 2**53, digits may be lost
                fits &= (batch == np.trunc(batch)) & (np.abs(batch) < 2**53)
        if not fits.all():
            raise Unusable(
                f"{self.name!r} holds {batch[~fits][0]}, which does not fit {dtype_name(dtype)}. "
                "Give a dtype that holds it as the entry's third item."
            )
        if dtype.is_floating_point:
            return exact.to(dtype)
        return torch.from_numpy(batch.astype(dtype_name(dtype)))
