"""What the array API standard lets a program ask about this library."""

from . import _core, _dtypes
from ._core import DType

__array_api_version__ = "2024.12"
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")


class __array_namespace_info__:
    """The capabilities, devices and types."""

    def capabilities(self) -> dict[str, bool | int | None]:
        return {"boolean indexing": False, "data-dependent shapes": False, "max dimensions": None}

    def default_device(self) -> str:
        return "cpu"

    def devices(self) -> list[str]:
        return ["cpu", *(each.name for each in _core.backends() if each.kind == "compiled" and each.device)]

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None) -> dict[str, DType]:
        """Those that the standard names, which leaves out the 16-bit floats."""
        named = (each for each in (_dtypes.bool, *_dtypes.KINDS["numeric"]) if "float16" not in each.name)
        return {each.name: each for each in named if kind is None or _dtypes.isdtype(each, kind)}
