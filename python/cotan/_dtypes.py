"""The element types, and questions about them."""

import builtins
import functools
from typing import Any, NamedTuple

from . import _core
from ._core import Array, DType
from .typing import ArrayLike, DTypeLike

__all__ = [
    "bfloat16",
    "bool",
    "can_cast",
    "complex64",
    "complex128",
    "dtype",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


def dtype(kind: DTypeLike, /) -> DType:
    """The element type for a name such as "float32", a type of NumPy's or a scalar type of Python's."""
    return _core.dtype(kind)


bool = dtype("bool")
int8, int16, int32, int64 = SIGNED = tuple(dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = UNSIGNED = tuple(dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, bfloat16, float32, float64 = REAL = tuple(map(dtype, ("float16", "bfloat16", "float32", "float64")))
complex64, complex128 = COMPLEX = dtype("complex64"), dtype("complex128")

KINDS: dict[str, tuple[DType, ...]] = {
    "bool": (bool,),
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": SIGNED + UNSIGNED,
    "real floating": REAL,
    "complex floating": COMPLEX,
    "numeric": SIGNED + UNSIGNED + REAL + COMPLEX,
}
PARTS = {complex64: float32, complex128: float64}
# The bits of the fraction, and the largest exponent.
FORMATS = {float16: (10, 15), bfloat16: (7, 127), float32: (23, 127), float64: (52, 1023)}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def dtype_of(x: DTypeLike | ArrayLike) -> DType:
    array = _core.as_array(x)
    return array.dtype if array is not None else dtype(x)  # type: ignore[arg-type]


def finfo(kind: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a float type, or of the parts of a complex one."""
    real = PARTS.get(dtype_of(kind), dtype_of(kind))
    if real not in FORMATS:
        raise _core.refusal(f"finfo: {real} is not a float type")
    fraction, exponent = FORMATS[real]
    largest = (2 - 2.0**-fraction) * 2.0**exponent
    return FloatInfo(8 * real.itemsize, 2.0**-fraction, largest, -largest, 2.0 ** (1 - exponent), real)


def iinfo(kind: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer type."""
    integer = dtype_of(kind)
    if integer not in KINDS["integral"]:
        raise _core.refusal(f"iinfo: {integer} is not an integer type")
    bits = 8 * integer.itemsize
    lowest = -(1 << bits - 1) if integer in SIGNED else 0
    return IntegerInfo(bits, lowest + (1 << bits) - 1, lowest, integer)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    """Whether `dtype` is the type `kind`, or of a kind such as "integral" or "real floating", or any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, str) and kind not in KINDS:
        raise _core.refusal(f"isdtype: the kind {kind!r} is none of {', '.join(map(repr, KINDS))}")
    return dtype in KINDS[kind] if isinstance(kind, str) else dtype is kind


def result_type(*arrays_and_dtypes: DTypeLike | ArrayLike) -> DType:
    """The type in which these would be combined."""
    if not arrays_and_dtypes:
        raise _core.refusal("result_type: it needs an array or a type")
    numbers: list[Any] = [x for x in arrays_and_dtypes if type(x) in (builtins.bool, int, float, complex)]
    typed = [dtype_of(x) for x in arrays_and_dtypes if type(x) not in (builtins.bool, int, float, complex)]
    result = functools.reduce(_core.promote_types, typed or map(dtype_of, numbers))
    for number in numbers:
        result = (_core.full((), 0, result) + type(number)(0)).dtype
    return result


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> builtins.bool:
    """Whether promotion leads from one type to the other."""
    return _core.promote_types(dtype_of(from_), to) is dtype(to)
