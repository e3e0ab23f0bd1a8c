"""Parameters that cannot leave their range. Taught in lesson 4.

Each stores a free raw value, which the optimizer moves, and returns a function of it.
"""

import math
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn

_DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
_DELTA = 1e-8


class _Constrained(nn.Module):
    """What the two share: checking values, and writing their raw form in place."""

    _key: str  # the name of the raw parameter
    _range: tuple[float, float]

    def _inverse(self, values: Tensor, dtype: torch.dtype) -> Tensor:
        raise NotImplementedError

    def _off_boundary(self, raw: Tensor) -> Tensor:
        """`raw`, with whatever stands for a boundary value moved to where it has a gradient."""
        raise NotImplementedError

    def _create(self, data: Any, requires_grad: bool) -> None:
        data = torch.zeros(1) if data is None else data
        like = self._read(data)
        dtype = like.dtype if like.is_floating_point() else torch.get_default_dtype()
        raw = like.new_empty(like.shape, dtype=dtype) if like.is_meta else self._raw(data, dtype)
        self.register_parameter(self._key, nn.Parameter(raw.to(like.device), requires_grad))

    def set_data(self, data: Any) -> None:
        """Set the constrained value in place, so that an optimizer made earlier still trains it.

        `data` must have the parameter's shape. If it is refused, nothing has changed.
        """
        raw, shape = getattr(self, self._key), self._read(data).shape
        if shape != raw.shape:
            raise ValueError(
                f"{type(self).__name__}: expected data of shape {list(raw.shape)}, found "
                f"{list(shape)}. set_data does not broadcast: expand or reshape the data first."
            )
        with torch.no_grad():
            raw.copy_(self._raw(data, raw.dtype))

    def _read(self, data: Any) -> Tensor:
        expected = f"{type(self).__name__}: expected a tensor, an array or real numbers, found"
        try:
            tensor = data if isinstance(data, Tensor) else torch.tensor(data)
        except (TypeError, RuntimeError) as error:
            raise TypeError(f"{expected} {type(data).__name__}") from error
        if tensor.is_complex():
            raise TypeError(f"{expected} {tensor.dtype}")
        return tensor

    def _raw(self, data: Any, dtype: torch.dtype) -> Tensor:
        """New memory that holds the raw form of `data`. The arithmetic is done in float64."""
        name = type(self).__name__
        if dtype not in _DTYPES:
            raise TypeError(
                f"{name}: expected float16, bfloat16, float32 or float64, found {dtype}"
            )
        convert = torch.as_tensor if isinstance(data, Tensor) else torch.tensor
        values = convert(data, dtype=torch.float64, device="cpu").detach()
        low, high = self._range[0], min(self._range[1], torch.finfo(dtype).max)
        outside = ~((values >= low) & (values <= high))  # NaN fails both comparisons
        if outside.any():
            index = outside.nonzero()[0].tolist()
            found = values[tuple(index)].item()
            shown = f"{found:g}" if float(f"{found:g}") not in (low, high) else f"{found:.17g}"
            raise ValueError(
                f"{name}: expected values from {low:g} to {high:g}, found {shown}"
                f"{f' at index {index}' if index else ''}. Pass the value itself, not its raw form."
            )
        return self._off_boundary(self._inverse(values, dtype))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        # Behind .to() and .half(). A value close to the boundary can round onto it.
        before = getattr(self, self._key).dtype
        super()._apply(fn, recurse)
        raw = getattr(self, self._key)
        if raw.dtype in _DTYPES and raw.dtype != before and raw.dtype.itemsize <= before.itemsize:
            with torch.no_grad():
                raw.copy_(self._off_boundary(raw))
        return self


class NonNegativeParameter(_Constrained):
    """A module whose call returns `exp(log_data)`, a trainable value that is never negative.

    >>> scale = NonNegativeParameter(torch.tensor([2.0]))
    >>> scale.set_data(torch.tensor([0.5]))
    >>> scale().item()
    0.5

    `log_data` starts as `log(data + delta)`, so zero comes back as `delta`. In the 16-bit types it
    comes back as at least 2**-14, since a smaller value would not train.
    """

    _key, _range = "log_data", (0.0, math.inf)
    log_data: nn.Parameter

    def __init__(self, data: Any = None, requires_grad: bool = True, delta: float = _DELTA) -> None:
        super().__init__()
        if not 0 <= delta < math.inf:
            raise ValueError(
                f"{type(self).__name__}: expected a finite delta of 0 or more, found {delta}"
            )
        self.delta = float(delta)
        self._create(data, requires_grad)

    def forward(self) -> Tensor:
        return self.log_data.exp()

    def extra_repr(self) -> str:
        return f"shape={list(self.log_data.shape)}, delta={self.delta:g}"

    def _inverse(self, values: Tensor, dtype: torch.dtype) -> Tensor:
        raw = (values + self.delta).clamp_max(torch.finfo(dtype).max).log().to(dtype)
        # The logarithm of the type's largest value may have been rounded up.
        return torch.where(raw.exp().isinf(), raw.nextafter(torch.zeros_like(raw)), raw)

    def _off_boundary(self, raw: Tensor) -> Tensor:
        if raw.dtype.itemsize == 2:
            least = max(self.delta, 2**-14)
        else:
            least = self.delta if self.delta >= torch.finfo(raw.dtype).tiny else _DELTA
        zero = torch.full_like(raw, math.log(self.delta) if self.delta else -math.inf)
        return raw.masked_fill((raw == zero) | (raw.exp() == 0), math.log(least))


class TanhParameter(_Constrained):
    """A module whose call returns `tanh(data_inv)`, a trainable value between -1 and 1.

    >>> correlation = TanhParameter(torch.tensor([0.5]))
    >>> round(correlation().item(), 6)
    0.5

    The raw form of 1 or -1 is infinite, so those are stored just inside the range: by 2**-20, or
    by the type's `eps` where that is larger.
    """

    _key, _range = "data_inv", (-1.0, 1.0)
    data_inv: nn.Parameter

    def __init__(self, data: Any = None, requires_grad: bool = True) -> None:
        super().__init__()
        self._create(data, requires_grad)

    def forward(self) -> Tensor:
        return self.data_inv.tanh()

    def extra_repr(self) -> str:
        return f"shape={list(self.data_inv.shape)}"

    def _inverse(self, values: Tensor, dtype: torch.dtype) -> Tensor:
        return values.atanh().to(dtype)

    def _off_boundary(self, raw: Tensor) -> Tensor:
        # With float64's own eps the gradient would be 4e-16, and lost beside Adam's eps of 1e-8.
        edge = math.atanh(1 - max(torch.finfo(raw.dtype).eps, 2**-20))
        return torch.where(raw.tanh().abs() == 1, torch.full_like(raw, edge) * raw.sign(), raw)


NonegativeParameter = NonNegativeParameter  # DI-engine's spelling
