"""Tracing and compiling."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, Unpack, cast, overload

from . import _core
from ._core import Executable, Program
from ._options import checked_options
from ._transforms import named_after, positions_of
from ._trees import Flattened, Static
from .typing import CompileOptions

__all__ = ["compile", "jit", "trace"]

P = ParamSpec("P")
R = TypeVar("R")


def compiled(f: Callable[..., Any], options: CompileOptions) -> _core.Compiled:
    function = _core.Compiled(checked_options(options))

    def traced(arguments: tuple[Any, ...] | list[Any]) -> Any:
        return f(*arguments) if isinstance(arguments, tuple) else f(*arguments[0], **arguments[1])

    vars(function)["_traced"] = traced
    functools.update_wrapper(function, f, updated=())
    return function


def with_statics(
    f: Callable[..., Any], argnums: Sequence[int], argnames: Sequence[str], options: CompileOptions
) -> Callable[..., Any]:
    """A static argument may be passed either way, so each name stands for its position too, and the reverse."""
    import inspect  # It takes longer to import than the whole package.

    try:
        parameters = inspect.signature(f).parameters.values()
    except ValueError:
        parameters = {}.values()
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    if not any(each.kind == each.VAR_POSITIONAL for each in parameters) and names:
        argnums = positions_of("jit", argnums, len(names))
    elif any(position < 0 for position in argnums):
        raise _core.refusal("jit: static_argnums cannot count from the end of any number of arguments")
    if parameters and not any(each.kind == each.VAR_KEYWORD for each in parameters):
        for name in set(argnames) - {each.name for each in parameters}:
            raise _core.refusal(f"jit: static_argnames has {name!r}, which is no parameter of the function")
    statics: set[int | str] = {*argnums, *argnames}
    statics.update(key for position, name in enumerate(names) if {position, name} & statics for key in (position, name))

    def changed(change: Callable[[Any], Any], g: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: g(
            *(change(arg) if position in statics else arg for position, arg in enumerate(args)),
            **{name: change(arg) if name in statics else arg for name, arg in kwargs.items()},
        )

    return named_after(f)(changed(Static, compiled(changed(lambda static: static.value, f), options)))


@overload
def jit(
    f: Callable[P, R],
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    **options: Unpack[CompileOptions],
) -> Callable[P, R]: ...


@overload
def jit(
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    **options: Unpack[CompileOptions],
) -> Callable[[Callable[P, R]], Callable[P, R]]: ...


def jit(
    f: Callable[P, R] | None = None,
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    **options: Unpack[CompileOptions],
) -> Callable[P, R] | Callable[[Callable[P, R]], Callable[P, R]]:
    """f, traced and compiled once for each combination of types, strides, tree structure and static values.

    Numbers are run-time values unless they are named as static. What f captures is copied when it is traced.
    """
    argnums = [static_argnums] if isinstance(static_argnums, int) else static_argnums
    argnames = [static_argnames] if isinstance(static_argnames, str) else static_argnames

    def decorate(f: Callable[P, R]) -> Callable[P, R]:
        if not callable(f):
            raise TypeError(f"jit takes a function, not {type(f).__name__}")
        function = with_statics(f, argnums, argnames, options) if argnums or argnames else compiled(f, options)
        return cast("Callable[P, R]", function)

    return decorate if f is None else decorate(f)


def trace(f: Callable[..., Any], *args: Any) -> Program:
    """The program of f on arguments like these. Its inputs are their leaves, and its outputs are the result's."""
    if not callable(f):
        raise TypeError("trace takes a function; the trace of a matrix is linalg.trace")
    flat = Flattened(f, args)
    return _core.trace(flat, flat.leaves)


def compile(program: Program, **options: Unpack[CompileOptions]) -> Executable:
    """Raises Error, saying why, if the backend is unknown or cannot run here."""
    if not isinstance(program, Program):
        raise TypeError(f"compile takes a Program, not {type(program).__name__}; make one with trace, or use jit")
    return _core.compile(program, checked_options(options))
