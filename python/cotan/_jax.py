"""Functions from JAX, by way of StableHLO."""

import importlib
from collections.abc import Callable
from typing import Any, Unpack

from . import _core
from ._core import Array, Executable, Program
from ._creation import asarray, operand
from ._options import checked_options
from .typing import CompileOptions

__all__ = ["JaxFunction", "from_jax"]


class JaxFunction:
    """Takes and gives the trees that the JAX function did. Cotan's transforms go through it."""

    __slots__ = ("_arguments", "_dtypes", "_jax", "_results", "executable", "program")
    program: Program
    executable: Executable

    def __init__(self, f: Callable[..., Any], args: tuple[Any, ...], options: CompileOptions) -> None:
        self._jax = jax = importlib.import_module("jax")
        leaves, self._arguments = jax.tree.flatten(args)
        examples = [jax.ShapeDtypeStruct(x.shape, x.dtype.name) if isinstance(x, Array) else x for x in leaves]
        lowered = jax.jit(f, keep_unused=True).lower(*self._arguments.unflatten(examples))
        self._results = lowered.out_tree
        self.program = _core.from_stablehlo(lowered.as_text(), getattr(f, "__name__", "<jax>"))
        self.executable = _core.compile(self.program, checked_options(options))
        self._dtypes = [each.dtype for each in self.program.input_types]

    def __call__(self, *args: Any) -> Any:
        leaves, structure = self._jax.tree.flatten(args)
        if structure != self._arguments:
            raise _core.refusal(f"from_jax: the function was traced for {self._arguments}, not {structure}")
        inputs = [self._as_jax_reads(leaf, dtype) for leaf, dtype in zip(leaves, self._dtypes, strict=True)]
        return self._results.unflatten(self.executable(*inputs))

    def _as_jax_reads(self, leaf: Any, wanted: _core.DType) -> Array:
        """JAX narrows 64-bit types unless it is told not to, and gives a Python number the type it was traced with."""
        if isinstance(leaf, self._jax.Array) and self._jax.dtypes.issubdtype(leaf.dtype, self._jax.dtypes.prng_key):
            leaf = self._jax.random.key_data(leaf)
        x = asarray(leaf, wanted) if type(leaf) is int else operand(leaf)
        if x.dtype is wanted:
            return x
        fits = self._jax.dtypes.canonicalize_dtype(x.dtype.name).name == wanted.name
        return _core.astype(x, wanted) if fits else x


def from_jax(f: Callable[..., Any], *args: Any, **options: Unpack[CompileOptions]) -> JaxFunction:
    """Compiles a JAX function for arguments like these, which may be `jax.ShapeDtypeStruct`s.

    JAX leaves no trace of `stop_gradient` or of custom derivatives. Where they matter, pass `jax.grad(f)`.
    """
    return JaxFunction(f, args, options)
