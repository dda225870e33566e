"""The forms of rearranging that the standard has, in terms of the library's."""

from collections.abc import Sequence
from typing import Any, Literal

from . import _core
from ._core import Array, functions
from ._creation import asarray, listed, operand
from .typing import ArrayLike, Axes, Shape

__all__ = [
    "broadcast_arrays",
    "concat",
    "matrix_transpose",
    "moveaxis",
    "pad",
    "repeat",
    "reshape",
    "roll",
    "searchsorted",
    "unstack",
]


def axes_of(op: str, x: Array, axes: Axes) -> list[int]:
    """Counted from 0, in the order given."""
    given = list(range(x.ndim)) if axes is None else listed(axes)
    if any(not -x.ndim <= axis < x.ndim for axis in given) or len({axis % x.ndim for axis in given}) < len(given):
        raise _core.refusal(f"{op}: {axes} are not distinct axes of an array of shape {x.shape}")
    return [axis % x.ndim for axis in given]


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements in row-major order. One extent may be -1."""
    reshaped = _core.reshape(x, listed(shape))
    return _core.copy(reshaped) if copy else reshaped


def concat(arrays: Sequence[ArrayLike], /, axis: int | None = 0) -> Array:
    """Joins arrays along an axis that they have. With None, they are flattened first."""
    return _core.concatenate([*map(functions.ravel, arrays)] if axis is None else arrays, axis or 0)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along an axis, each without that axis."""
    return tuple(_core.unstack(x, axis))


def broadcast_arrays(*arrays: ArrayLike) -> list[Array]:
    """Each array, in the shape that they broadcast to together."""
    shapes = [operand(each).shape for each in arrays]
    rank = max(map(len, shapes), default=0)
    extents = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    shape = [next((extent for extent in along if extent != 1), 1) for along in extents]
    return [functions.broadcast_to(each, shape) for each in arrays]


def matrix_transpose(x: ArrayLike, /) -> Array:
    """With the last two axes swapped."""
    return operand(x).mT


def moveaxis(x: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int], /) -> Array:
    """Moves some axes, and keeps the order of the rest."""
    x = operand(x)
    sources, destinations = axes_of("moveaxis", x, source), axes_of("moveaxis", x, destination)
    if len(sources) != len(destinations):
        raise _core.refusal(f"moveaxis: {source} and {destination} differ in length")
    moved = dict(zip(destinations, sources, strict=True))
    rest = (axis for axis in range(x.ndim) if axis not in sources)
    return functions.permute_dims(x, [moved[axis] if axis in moved else next(rest) for axis in range(x.ndim)])


def pad(
    x: ArrayLike, /, pad_width: int | tuple[int, int] | Sequence[tuple[int, int]], *, constant_values: ArrayLike = 0
) -> Array:
    """Surrounds x with a scalar. There is one width, one pair of them, or a pair for each axis."""
    widths = asarray(pad_width)
    if widths.ndim > 2 or widths.shape[-1:] not in ((), (1,), (2,)):
        raise _core.refusal(f"pad: {pad_width} is not a width, a pair of them, or a pair for each axis")
    given: Any = pad_width
    pairs = [listed(pair) for pair in (given if widths.ndim == 2 else [given])]
    return _core.pad(x, [(pair[0], pair[-1]) for pair in pairs], constant_values)


def repeat(x: ArrayLike, repeats: ArrayLike, /, *, axis: int | None = None) -> Array:
    """Each slice so many times over. The counts decide the shape, so they must be concrete."""
    counts = asarray(repeats)
    if counts.size == 1:
        return _core.repeat(x, counts.item(), axis)
    x = functions.ravel(x) if axis is None else operand(x)
    extent = x.shape[axes_of("repeat", x, axis or 0)[0]]
    if counts.shape != (extent,) or any(count < 0 for count in counts.tolist()):
        raise _core.refusal(f"repeat: it needs one count, or {extent} of them, and none below 0")
    sources = [position for position, count in enumerate(counts.tolist()) for _ in range(count)]
    return functions.take(x, asarray(sources, "int64"), axis=axis or 0)


def roll(x: ArrayLike, /, shift: int | Sequence[int], *, axis: Axes = None) -> Array:
    """Moves the slices forward, wrapping around. Without an axis, it acts on the flattened array."""
    axes: Sequence[int | None] = [None] if axis is None else listed(axis)
    shifts = list(shift) if isinstance(shift, Sequence) else [shift] * len(axes)
    if len(shifts) != len(axes):
        raise _core.refusal(f"roll: the shifts {shift} and the axes {axis} differ in length")
    x = operand(x)
    for distance, along in zip(shifts, axes, strict=True):
        x = _core.roll(x, distance, along)
    return x


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, /, *, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
) -> Array:
    """Where each of x2 would go in the vector x1, which ascends, or does so in the order `sorter`."""
    return _core.searchsorted(x1 if sorter is None else functions.take(x1, sorter), x2, side)
