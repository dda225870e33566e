"""Names for annotations."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

__all__ = ["ArrayLike", "Axes", "CompileOptions", "DTypeLike", "Shape", "SupportsArray", "SupportsDLPack"]


class SupportsDLPack(Protocol):
    """An array of Cotan, NumPy, PyTorch, JAX or the like."""

    def __dlpack_device__(self) -> Any: ...


class SupportsArray(Protocol):
    """A scalar of NumPy's."""

    def __array__(self) -> Any: ...


class Named(Protocol):
    @property
    def name(self) -> str: ...


ArrayLike: TypeAlias = SupportsDLPack | SupportsArray | memoryview | complex
DTypeLike: TypeAlias = Named | type | str
Shape: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | Sequence[int] | None


class CompileOptions(TypedDict, total=False):
    """The keywords of whatever compiles, which are the fields of C++'s `CompileOptions`."""

    backend: str
    threads: int
    cpu: str
    numerics: Literal["exact", "fast"]
    use_cache: bool
    use_blas: bool
    allow_tf32: bool
    fuse_loops: bool
