"""Products along named or numbered axes."""

from collections.abc import Sequence

from . import _core
from ._core import Array, ContractionOrder, functions
from ._creation import listed, operand
from ._manipulation import axes_of, broadcast_arrays, moveaxis
from .typing import ArrayLike, DTypeLike

__all__ = ["einsum", "einsum_path", "tensordot", "vecdot"]

Path = Sequence[tuple[int, int]]


def einsum(
    subscripts: str,
    /,
    *operands: ArrayLike,
    path: Path = (),
    memory_limit: int | None = None,
    accumulator: DTypeLike | None = None,
    result: DTypeLike | None = None,
) -> Array:
    """NumPy's einsum, in the order `path`, or the cheapest whose intermediates have at most `memory_limit` elements.

    Brackets hold longer labels: "[left,1],[1,right]". It sums in the type `accumulator`, and gives the type `result`.
    """
    return _core.einsum(subscripts, operands, path, memory_limit, accumulator, result)


def einsum_path(
    subscripts: str, /, *operands: ArrayLike | Sequence[int], path: Path = (), memory_limit: int | None = None
) -> ContractionOrder:
    """The order that `einsum` takes for these arrays, or for any of these shapes."""
    shapes = [each if isinstance(each, tuple | list) else operand(each).shape for each in operands]
    return _core.einsum_path(subscripts, shapes, path, memory_limit)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, axes: int | tuple[int | Sequence[int], int | Sequence[int]] = 2
) -> Array:
    """Sums the last so many axes of x1 with the first of x2, or two lists of axes with each other."""
    if not isinstance(axes, Sequence):
        if axes < 0:
            raise _core.refusal(f"tensordot: it cannot sum {axes} axes")
        axes = range(-axes, 0), range(axes)
    return _core.dot_general(x1, x2, listed(axes[0]), listed(axes[1]), (), ())


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The dot products of conj(x1) and x2 along an axis. The other axes broadcast."""
    a, b = (moveaxis(x, axes_of("vecdot", operand(x), axis), -1) for x in (x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise _core.refusal(f"vecdot: the vectors have {a.shape[-1]} and {b.shape[-1]} elements")
    a, b = broadcast_arrays(functions.conj(a), b)
    return _core.dot_general(a, b, -1, -1, range(a.ndim - 1), range(a.ndim - 1))
