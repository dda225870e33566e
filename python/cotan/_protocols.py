"""The methods of Array by which Python and other libraries use it."""

import importlib
from collections.abc import Callable
from typing import Any

from . import _core, _dtypes
from ._core import Array, SparseMatrix, functions
from ._creation import frombuffer, listed, placed
from ._info import API_VERSIONS
from .typing import Axes

HOST = (1, 0)


def namespace(x: Array, *, api_version: str | None = None) -> Any:
    if api_version not in (None, *API_VERSIONS):
        raise _core.refusal(f"the array API's version {api_version!r} is none of {', '.join(API_VERSIONS)}")
    return importlib.import_module("cotan")


def reshape(x: Array, *shape: Any) -> Array:
    return _core.reshape(x, listed(shape[0] if len(shape) == 1 else shape))


def as_method(reduce: Callable[..., Array]) -> Callable[..., Array]:
    """With the keywords that NumPy's function of the same name passes."""

    def method(x: Array, axis: Axes = None, *, dtype: Any = None, out: None = None, keepdims: bool = False) -> Array:
        if out is not None:
            raise TypeError("an Array's methods cannot write to `out`")
        result = reduce(x if dtype is None else _core.astype(x, dtype), axis, keepdims=keepdims)
        return result if dtype is None else _core.astype(result, dtype)

    return method


sum_method, prod_method = as_method(_core.sum), as_method(_core.prod)
mean_method, max_method, min_method = map(as_method, (functions.mean, functions.max, functions.min))


def deep_copy(x: Array, memo: object, /) -> Array:
    return _core.copy(x)


def to_device(x: Array, device: str, /, *, stream: None = None) -> Array:
    return placed(x, device)


def to_numpy(x: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    numpy = importlib.import_module("numpy")
    _core.dlpack_exporter(x)  # It refuses a symbolic array, where NumPy would make an array of one object.
    if x.dtype is _dtypes.bfloat16:
        bits = numpy.asarray(_core.as_uint16(x))
        return numpy.array(bits.view(importlib.import_module("ml_dtypes").bfloat16), dtype, copy=copy)
    return numpy.array(memoryview(x), dtype, copy=copy)  # type: ignore[arg-type]


def to_dlpack(
    x: Array,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if dl_device is not None and tuple(dl_device) != HOST:
        raise BufferError("Cotan exports arrays on the CPU alone")
    if copy is None and not x.is_symbolic:
        copy = any(stride < 0 for stride in _core.strides(x))  # PyTorch and JAX cannot read those.
    return _core.dlpack_exporter(_core.copy(x) if copy else x).__dlpack__(max_version=max_version)


def formatted(x: Array, spec: str) -> str:
    """A format such as ".3f" is for the one element."""
    return format(x.item(), spec) if spec else str(x)


def for_pickle(x: Array, /) -> tuple[Any, ...]:
    return frombuffer, (bytes(memoryview(_core.bytes_of(x))), x.dtype.name, x.shape)  # type: ignore[arg-type]


def refuse_assignment(x: Array, key: Any, value: Any, /) -> None:
    raise TypeError("an Array is immutable; make a new one with where, scatter_add or dynamic_update_slice")


def to_scipy(matrix: SparseMatrix) -> Any:
    parts = tuple(map(to_numpy, (matrix.data, matrix.indices, matrix.indptr)))
    return importlib.import_module("scipy.sparse").csr_array(parts, shape=matrix.shape)
