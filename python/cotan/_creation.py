"""Making arrays, and converting them."""

import array
import math
import operator
from collections.abc import Sequence
from numbers import Complex, Real
from typing import Any, Literal

from . import _core, _dtypes
from ._core import Array, DType, functions
from .typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "arange",
    "asarray",
    "astype",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "frombuffer",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]

NUMBERS = (bool, int, float, complex)
DEEPEST = 64


def listed(integers: Any) -> list[int]:
    """One integer or several, of any library."""
    is_several = isinstance(integers, Sequence) or getattr(integers, "ndim", 0) > 0
    return [*map(operator.index, integers if is_several else [integers])]


def placed(x: Array, device: str | None) -> Array:
    return x if device is None or device == x.device else _core.to_device([x], device)[0]


def packed(numbers: list[Any], dtype: DType | None) -> Array:
    """Python's numbers as a vector of the widest type of their kind, or of one from which they convert to `dtype`."""
    kinds = set(map(type, numbers))
    if complex in kinds:
        parts = [part for number in numbers for part in (number.real, number.imag)]
        return _core.reinterpret(_core.bytes_of(packed(parts, _dtypes.float64)), _dtypes.complex128, len(numbers))
    if float in kinds or not kinds or dtype in _dtypes.REAL + _dtypes.COMPLEX:
        return operand(array.array("d", numbers))
    low, high = min(numbers), max(numbers)
    limits = _dtypes.iinfo(dtype if dtype in _dtypes.KINDS["integral"] else "uint64" if high >= 1 << 63 else "int64")
    if low < limits.min or high > limits.max:
        raise _core.refusal(f"asarray: {low if low < limits.min else high} does not fit in {limits.dtype}")
    integers = operand(array.array("q" if limits.min < 0 else "Q", numbers))
    return integers if int in kinds else _core.astype(integers, _dtypes.bool)


def from_lists(nested: Any, dtype: DType | None) -> Array:
    shape: list[int] = []
    level = [nested]
    while level and all(isinstance(part, list | tuple | range) for part in level):
        if len(lengths := set(map(len, level))) > 1:
            raise _core.refusal(f"asarray: the lists along axis {len(shape)} have the lengths {sorted(lengths)}")
        if len(shape) == DEEPEST:
            raise _core.refusal(f"asarray: the lists are nested more than {DEEPEST} deep")
        shape.append(lengths.pop())
        level = [entry for part in level for entry in part]
    if all(type(entry) in NUMBERS for entry in level):
        return _core.reshape(packed(level, dtype), shape)
    # Beside an Array a number is weakly typed, and beside NumPy's scalars it is what NumPy would make it.
    weak = NUMBERS if dtype is None and any(isinstance(entry, Array) for entry in level) else ()
    entries = functions.stack([entry if type(entry) in weak else asarray(entry, dtype=dtype) for entry in level])
    return _core.reshape(entries, (*shape, *entries.shape[1:]))


def operand(x: object) -> Array:
    """As the library's functions take it: a Python number stays weakly typed, and a list is refused."""
    if (found := _core.as_array(x)) is None:
        raise TypeError(f"an array or a number is needed, not {type(x).__name__}")
    return found


def asarray(
    obj: Any, /, dtype: DTypeLike | None = None, *, device: str | None = None, copy: bool | None = None
) -> Array:
    """An array of a number, nested lists, or another library's array, whose memory it shares unless it must convert."""
    wanted = None if dtype is None else _dtypes.dtype(dtype)
    is_literal = type(obj) in NUMBERS or isinstance(obj, list | tuple | range)
    x = from_lists(obj, wanted) if is_literal else operand(obj)
    if copy is False and (is_literal or wanted not in (None, x.dtype) or device not in (None, x.device)):
        raise _core.refusal("asarray: this needs a copy, but copy=False")
    if isinstance(obj, Array) or wanted not in (None, x.dtype):
        x = _core.astype(x, wanted or x.dtype)  # A weakly typed Array loses its weakness.
    return placed(_core.copy(x) if copy else x, device)


def from_dlpack(x: ArrayLike, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """Another library's array, without a copy."""
    return asarray(operand(x), device=device, copy=copy)


def frombuffer(buffer: bytes | bytearray | memoryview, /, dtype: DTypeLike, shape: Shape) -> Array:
    """A copy of elements in row-major order."""
    return _core.reinterpret(memoryview(buffer).cast("B"), dtype, shape)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: str | None = None) -> Array:
    """Converts. Float to integer truncates and saturates, integers wrap, and complex to real keeps the real part."""
    source = operand(x)
    converted = _core.astype(source, dtype)
    return placed(_core.copy(converted) if copy and converted.dtype is source.dtype else converted, device)


def full(shape: Shape, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """`fill_value` broadcast to `shape`."""
    return placed(_core.full(listed(shape), asarray(fill_value, dtype), None), device)


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """Of float64 by default."""
    return full(shape, 0.0, dtype, device=device)


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """Of float64 by default."""
    return full(shape, 1.0, dtype, device=device)


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """The same as `zeros`, since an array cannot be filled later."""
    return zeros(shape, dtype, device=device)


def full_like(
    x: ArrayLike, /, fill_value: ArrayLike, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Array:
    """`full` with the shape, type and device of x."""
    like = operand(x)
    return full(like.shape, fill_value, dtype or like.dtype, device=device or like.device)


def zeros_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """Zeros with the shape, type and device of x."""
    return full_like(x, 0, dtype, device=device)


def ones_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """Ones with the shape, type and device of x."""
    return full_like(x, 1, dtype, device=device)


def empty_like(x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: str | None = None) -> Array:
    """The same as `zeros_like`."""
    return zeros_like(x, dtype, device=device)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
) -> Array:
    """start, start + step, ... up to but without `stop`. With one bound, it starts at 0."""
    first, last = (0, start) if stop is None else (start, stop)
    return placed(_core.arange(first, last, step, dtype), device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start`. With `endpoint`, the last is exactly `stop`."""
    count = num if endpoint or num < 0 else num + 1
    values = _core.linspace(float(start.real), float(stop.real), operator.index(count))
    if any(isinstance(end, Complex) and not isinstance(end, Real) for end in (start, stop)):
        values = functions.complex(values, _core.linspace(float(start.imag), float(stop.imag), count))
    return asarray(values[:num], dtype, device=device)


def eye(
    n_rows: int, n_cols: int | None = None, /, *, k: int = 0, dtype: DTypeLike | None = None, device: str | None = None
) -> Array:
    """Ones on diagonal k, which lies above the main one for k > 0, and zeros elsewhere."""
    rows, columns = listed((n_rows, n_rows if n_cols is None else n_cols))
    return placed(_core.eye(rows, columns, max(-rows, min(k, columns)), dtype or _dtypes.float64), device)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> list[Array]:
    """Each vector, broadcast along the axes of the others. With "xy" the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise _core.refusal(f"meshgrid: the indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = [operand(each) for each in arrays]
    shape = [math.prod(each.shape) for each in vectors]
    grids = [
        functions.broadcast_to(_core.reshape(each, [shape[axis], *[1] * (len(shape) - axis - 1)]), shape)
        for axis, each in enumerate(vectors)
    ]
    return [functions.swapaxes(grid, 0, 1) for grid in grids] if indexing == "xy" and len(grids) > 1 else grids
