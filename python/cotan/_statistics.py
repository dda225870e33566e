"""The forms of summing and bounding that the standard has, in terms of the library's."""

from collections.abc import Callable

from . import _core
from ._core import Array, functions
from ._creation import asarray, operand
from ._manipulation import axes_of
from .typing import ArrayLike, Axes, DTypeLike

__all__ = [
    "clip",
    "count_nonzero",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "prod",
    "sum",
]


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """x, held between the bounds that are given."""
    return _core.clip(x, min, max)


def in_type(dtype: DTypeLike | None, f: Callable[[Array], Array], x: ArrayLike) -> Array:
    """The library widens integers, and since they wrap, narrowing its result is the same as working in `dtype`."""
    return f(operand(x)) if dtype is None else _core.astype(f(_core.astype(x, dtype)), dtype)


def sum(x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Array:
    """The sum, in an order that depends on the summed axes alone. Integers are widened to 64 bits by default."""
    return in_type(dtype, lambda terms: _core.sum(terms, axis, keepdims), x)


def prod(x: ArrayLike, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Array:
    """The product. Integers are widened to 64 bits by default."""
    return in_type(dtype, lambda factors: _core.prod(factors, axis, keepdims), x)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero."""
    return _core.sum(functions.not_equal(x, 0), axis, keepdims)


def only_axis(op: str, x: ArrayLike, axis: int | None) -> int:
    x = operand(x)
    if axis is None and x.ndim != 1:
        raise _core.refusal(f"{op}: an array of shape {x.shape} needs an axis")
    return axes_of(op, x, axis or 0)[0]


def with_initial(x: Array, axis: int, value: int) -> Array:
    return _core.pad(x, [(int(each == axis), 0) for each in range(x.ndim)], asarray(value, x.dtype))


def cumulative_sum(
    x: ArrayLike, /, axis: int | None = None, *, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The running sums, after a 0 if `include_initial`."""
    along = only_axis("cumulative_sum", x, axis)
    sums = in_type(dtype, lambda terms: _core.cumsum(terms, along, False), x)
    return with_initial(sums, along, 0) if include_initial else sums


def cumulative_prod(
    x: ArrayLike, /, axis: int | None = None, *, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The running products, after a 1 if `include_initial`."""
    along = only_axis("cumulative_prod", x, axis)
    products = in_type(dtype, lambda factors: _core.cumprod(factors, along, False), x)
    return with_initial(products, along, 1) if include_initial else products


def cumulative_max(x: ArrayLike, /, axis: int | None = None) -> Array:
    """The largest element so far."""
    return _core.cummax(x, only_axis("cumulative_max", x, axis), False)


def cumulative_min(x: ArrayLike, /, axis: int | None = None) -> Array:
    """The smallest element so far."""
    return _core.cummin(x, only_axis("cumulative_min", x, axis), False)


def diff(
    x: ArrayLike, /, *, axis: int = -1, n: int = 1, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> Array:
    """The differences of neighbours, taken n times, once the other two are joined to the ends."""
    if n < 0:
        raise _core.refusal(f"diff: n is {n}, which is below 0")
    leading = (slice(None),) * only_axis("diff", x, axis)
    x = _core.concatenate([part for part in (prepend, x, append) if part is not None], axis)
    for _ in range(n):
        x = x[*leading, 1:] - x[*leading, :-1]
    return x
