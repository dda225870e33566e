"""The keywords of whatever compiles."""

from . import _core
from .typing import CompileOptions


def checked_options(options: CompileOptions) -> _core.CompileOptions:
    known = CompileOptions.__annotations__
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"there is no option {unknown[0]!r}; those of compiling are {', '.join(known)}")
    return _core.CompileOptions(**options)
