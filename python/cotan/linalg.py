"""Linear algebra on the last two axes. Nothing raises for a singular matrix: the result has NaN or infinities."""

import math
from typing import Literal, NamedTuple

from . import _core, _dtypes, _statistics
from ._contractions import tensordot, vecdot
from ._core import Array, functions, matmul, outer
from ._core.linalg import cho_solve, det, inv, lu_factor, lu_solve, solve, solve_triangular
from ._creation import eye, operand
from ._manipulation import matrix_transpose, moveaxis
from .typing import ArrayLike, Axes, DTypeLike

__all__ = [
    "cho_solve",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "inv",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_transpose",
    "outer",
    "slogdet",
    "solve",
    "solve_triangular",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_core.linalg.slogdet(x))


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangular l with l @ conj(l.mT) == x, or that second factor."""
    lower = _core.linalg.cholesky(x)
    return functions.conj(lower.mT) if upper else lower


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of 3-vectors along an axis."""
    return moveaxis(_core.cross(moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)), -1, axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix."""
    return functions.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along a diagonal of each matrix."""
    return _statistics.sum(diagonal(x, offset=offset), -1, dtype=dtype)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """By repeated squaring. A negative power is that of the inverse."""
    x = inv(x) if n < 0 else operand(x)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise _core.refusal(f"matrix_power: the shape {x.shape} is not that of square matrices")
    if n == 0:
        return functions.broadcast_to(eye(x.shape[-1], dtype=x.dtype), x.shape)
    result = x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ x if bit == "1" else result @ result
    return result


def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """sum(abs(x) ** ord) ** (1 / ord), and its limits for 0 and the infinities."""
    if ord == 2:
        return _core.norm(x, axis, keepdims)
    sizes = functions.abs(x)
    if math.isinf(ord):
        return (functions.max if ord > 0 else functions.min)(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return _core.sum(_core.astype(sizes != 0, _dtypes.result_type(sizes, 1.0)), axis, keepdims)
    total = _core.sum(sizes**ord, axis, keepdims)
    return total if ord == 1 else total ** (1 / ord)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro"] = "fro") -> Array:
    """Frobenius's norm, or the largest or smallest sum of magnitudes of a column (1, -1) or a row (inf, -inf)."""
    if ord == "fro":
        return _core.norm(x, (-2, -1), keepdims)
    if ord not in (1, -1, math.inf, -math.inf):
        raise _core.refusal(f"matrix_norm: ord is 'fro', 1, -1, inf or -inf, not {ord!r}; Cotan has no singular values")
    sums = _core.sum(functions.abs(x), -1 if math.isinf(ord) else -2, True)
    return (functions.max if ord > 0 else functions.min)(sums, (-2, -1), keepdims=keepdims)
