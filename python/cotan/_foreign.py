"""What other libraries' arrays need beyond their memory."""

import importlib
from typing import Any

from . import _core
from ._core import Array, functions

# The ufuncs behind NumPy's operators, by which `ndarray + Array` comes here.
OPERATORS: dict[str, Any] = {
    **{
        name: getattr(functions, name)
        for name in ("add", "subtract", "multiply", "divide", "floor_divide", "remainder")
    },
    **{
        name: getattr(functions, name)
        for name in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
    },
    **{f"bitwise_{name}": getattr(functions, f"bitwise_{name}") for name in ("and", "or", "xor")},
    "left_shift": functions.bitwise_left_shift,
    "right_shift": functions.bitwise_right_shift,
    "power": functions.pow,
    "matmul": _core.matmul,
}


def as_stored(x: Any) -> Any:
    """x, as an array whose memory holds its values."""
    if hasattr(x, "filled") and hasattr(x, "mask"):
        raise _core.refusal("Cotan has no masked arrays; pass x.filled(value)")
    if getattr(getattr(x, "dtype", None), "kind", None) in ("m", "M", "S", "U"):
        raise _core.refusal(f"Cotan has no element type for {x.dtype}")
    # PyTorch may only note that a tensor is negated or conjugated.
    return x.resolve_conj().resolve_neg() if hasattr(x, "resolve_neg") else x


def apply_ufunc(x: Array, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    """Operators are Cotan's, so that they can be traced. The rest, and `ndarray += Array`, are NumPy's."""
    is_traced = any(isinstance(arg, Array) and arg.is_symbolic for arg in args)
    # Under a trace `ndarray += Array` rebinds its name, so `out` can go. Any other keyword would change the result.
    keywords = kwargs.keys() - {"out"} if is_traced else kwargs
    if method == "__call__" and ufunc.__name__ in OPERATORS and not keywords:
        return OPERATORS[ufunc.__name__](*args)
    if any(isinstance(out, Array) for out in kwargs.get("out", ())):
        return NotImplemented

    def converted(arg: Any) -> Any:
        return importlib.import_module("numpy").asarray(arg) if isinstance(arg, Array) else arg

    return getattr(ufunc, method)(*map(converted, args), **{name: converted(arg) for name, arg in kwargs.items()})
