"""Derivatives and batching. Each transform takes a function of trees, and they nest in any order."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, Unpack

from . import _core
from ._core import Array, SparseMatrix
from ._creation import listed
from ._options import checked_options
from ._trees import Flattened, leaves_like, tree_leaves
from .typing import CompileOptions

__all__ = [
    "check_grad",
    "checkpoint",
    "custom_jvp",
    "custom_vjp",
    "grad",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "sparse_hessian",
    "sparse_jacobian",
    "value_and_grad",
    "vjp",
    "vmap",
]

P = ParamSpec("P")
R = TypeVar("R")
Argnums = int | Sequence[int]
BatchAxes = int | Sequence[int | None] | None


def named_after(f: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`functools.wraps`, less the attributes, which for a compiled function are its own."""
    return functools.wraps(f, updated=())


def positions_of(op: str, argnums: Argnums, count: int) -> list[int]:
    given = listed(argnums)
    if any(not -count <= each < count for each in given) or len({each % count for each in given}) < len(given):
        raise _core.refusal(f"{op}: argnums={argnums} are not distinct positions among {count} positional arguments")
    return [each % count for each in given]


def partial(
    op: str, f: Callable[..., Any], argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Callable[[Any], Any], Any]:
    """A call as a function of one tree, and that tree: the chosen argument, or a tuple of those chosen."""
    positions = positions_of(op, argnums, len(args))

    def of_chosen(chosen: Any) -> Any:
        replaced = dict(zip(positions, chosen if isinstance(argnums, Sequence) else [chosen], strict=True))
        return f(*(replaced.get(i, arg) for i, arg in enumerate(args)), **kwargs)

    chosen = tuple(args[i] for i in positions)
    _core.flatten(chosen)[1].require_transparent(op)
    return of_chosen, chosen if isinstance(argnums, Sequence) else chosen[0]


def with_scalar_first(op: str, f: Callable[[Any], Any], has_aux: bool) -> Callable[[Any], Any]:
    def checked(chosen: Any) -> Any:
        result = f(chosen)
        if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise _core.refusal(f"{op}: with has_aux, the function must give a pair, not {_core.flatten(result)[1]}")
        value = result[0] if has_aux else result
        if _core.as_array(value) is None:
            hint = "" if has_aux else "; use has_aux=True for a pair"
            raise _core.refusal(f"{op}: the function must give a float scalar, not {_core.flatten(value)[1]}{hint}")
        return result

    return checked


def value_and_grad(f: Callable[P, R], argnums: Argnums = 0, *, has_aux: bool = False) -> Callable[P, tuple[R, Any]]:
    """The function that gives the float scalar `f(...)` and its gradient by the arguments `argnums`.

    With `has_aux`, f gives a pair of the scalar and a tree that is not differentiated.
    """

    @named_after(f)
    def both(*args: P.args, **kwargs: P.kwargs) -> tuple[R, Any]:
        of_chosen, chosen = partial("grad", f, argnums, args, kwargs)
        flat = Flattened(with_scalar_first("grad", of_chosen, has_aux), [chosen])
        outputs, gradients = _core.value_and_grad(flat, flat.leaves)
        return flat.rebuild(outputs), flat.arguments.with_leaves(gradients)[0]

    return both


def grad(f: Callable[P, Any], argnums: Argnums = 0, *, has_aux: bool = False) -> Callable[P, Any]:
    """The function that gives the gradient, or with `has_aux` the pair of the gradient and f's second result.

    By a complex z, the gradient is df/dRe z + i df/dIm z.
    """
    both = value_and_grad(f, argnums, has_aux=has_aux)

    @named_after(f)
    def gradient(*args: P.args, **kwargs: P.kwargs) -> Any:
        result, derivative = both(*args, **kwargs)
        return (derivative, result[1]) if has_aux else derivative

    return gradient


def as_arguments(op: str, arguments: Sequence[Any]) -> tuple[Any, ...]:
    if not isinstance(arguments, tuple | list):
        raise _core.refusal(f"{op}: it takes a tuple of arguments, not {type(arguments).__name__}")
    _core.flatten(arguments)[1].require_transparent(op)
    return tuple(arguments)


def jvp(f: Callable[..., R], primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[R, R]:
    """`f(*primals)`, and its derivative along `tangents`."""
    flat = Flattened(f, as_arguments("jvp", primals))
    directions = leaves_like(flat.arguments, as_arguments("jvp", tangents), "jvp", "the primals and the tangents")
    outputs, derivatives = _core.jvp(flat, flat.leaves, directions)
    return flat.rebuild(outputs), flat.rebuild(derivatives)


def vjp(f: Callable[..., R], *primals: Any) -> tuple[R, Callable[[Any], tuple[Any, ...]]]:
    """`f(*primals)`, and its pullback, which maps a tree like the result to a tuple like `primals`."""
    flat = Flattened(f, as_arguments("vjp", primals))
    outputs, flat_pullback = _core.vjp(flat, flat.leaves)

    def pullback(cotangents: Any) -> tuple[Any, ...]:
        given = leaves_like(flat.result, cotangents, "vjp", "the result and the cotangents")
        return tuple(flat.arguments.with_leaves(flat_pullback(given)))

    return flat.rebuild(outputs), pullback


def jacobian(op: str, f: Callable[P, Any], argnums: Argnums) -> Callable[P, Any]:
    @named_after(f)
    def blocks(*args: P.args, **kwargs: P.kwargs) -> Any:
        of_chosen, chosen = partial(op, f, argnums, args, kwargs)
        flat = Flattened(of_chosen, [chosen])
        rows = _core.jacobian(op == "jacfwd", flat, flat.leaves)
        return flat.result.with_objects([flat.arguments.with_leaves(row)[0] for row in rows])

    return blocks


def jacfwd(f: Callable[P, Any], argnums: Argnums = 0) -> Callable[P, Any]:
    """The function that gives the Jacobian by forward mode: a tree like the result, of trees like the argument."""
    return jacobian("jacfwd", f, argnums)


def jacrev(f: Callable[P, Any], argnums: Argnums = 0) -> Callable[P, Any]:
    """The same as `jacfwd`, by reverse mode."""
    return jacobian("jacrev", f, argnums)


def hessian(f: Callable[P, Any], argnums: Argnums = 0) -> Callable[P, Any]:
    """The function that gives the second derivatives."""
    return jacfwd(jacrev(f, argnums), argnums)


def vmap(f: Callable[P, R], in_axes: BatchAxes = 0, out_axes: BatchAxes = 0) -> Callable[P, R]:
    """The function that applies f to each slice along the batch axes, and stacks the results.

    `in_axes` is one axis, or one for each positional argument; `out_axes` is one, or one for each leaf of the result.
    None means that there is no such axis. A keyword argument is batched along its first axis.
    """
    inner, outer = (list(axes) if isinstance(axes, Sequence) else [axes] for axes in (in_axes, out_axes))
    if not all(axis is None or hasattr(axis, "__index__") for axis in inner + outer):
        raise _core.refusal("vmap: an axis is an integer or None, and holds for all the leaves of its argument")

    @named_after(f)
    def batched(*args: P.args, **kwargs: P.kwargs) -> R:
        axes = inner if isinstance(in_axes, Sequence) else inner * len(args)
        if len(axes) != len(args):
            raise _core.refusal(f"vmap: in_axes has {len(axes)} entries for {len(args)} positional arguments")
        mapped = [*(None if axis is None else arg for arg, axis in zip(args, axes, strict=True)), kwargs]

        def of_mapped(*slices: Any) -> R:
            given = (arg if axis is None else each for arg, each, axis in zip(args, slices[:-1], axes, strict=True))
            return f(*given, **slices[-1])  # type: ignore[arg-type]

        flat = Flattened(of_mapped, mapped)
        outputs = _core.vmap(flat, [tree_leaves(arg) for arg in mapped], [*axes, 0], outer)
        result: R = flat.rebuild(outputs)
        return result

    return batched


def checkpoint(f: Callable[P, R]) -> Callable[P, R]:
    """f, of which reverse mode keeps only the arguments, and computes the rest again when it is needed."""

    @named_after(f)
    def recomputed(*args: P.args, **kwargs: P.kwargs) -> R:
        flat = Flattened(functools.partial(f, **kwargs), args)
        result: R = flat.rebuild(_core.checkpoint(flat, flat.leaves))
        return result

    return recomputed


def custom_jvp(f: Callable[..., R], rule: Callable[[Any, R, Any], R]) -> Callable[..., R]:
    """f, whose result has the tangent `rule(arguments, result, tangents)`, given tuples. It must be linear in those."""

    @named_after(f)
    def ruled(*args: Any) -> R:
        flat = Flattened(f, args)

        def flat_rule(x: list[Array], y: list[Array], dx: list[Array]) -> list[Array]:
            tangent = rule(flat.arguments.with_leaves(x), flat.rebuild(y), flat.arguments.with_leaves(dx))
            return leaves_like(flat.result, tangent, "custom_jvp", "the result and its tangent")

        outputs = _core.custom_jvp(flat, flat_rule, flat.leaves)
        result: R = flat.rebuild(outputs)
        return result

    return ruled


def custom_vjp(f: Callable[..., R], pullback: Callable[[Any, R, R], Sequence[Any]]) -> Callable[..., R]:
    """f, whose tuple of arguments has the tuple of cotangents `pullback(arguments, result, cotangent)`."""

    @named_after(f)
    def ruled(*args: Any) -> R:
        flat = Flattened(f, args)

        def flat_rule(x: list[Array], y: list[Array], dy: list[Array]) -> list[Array]:
            cotangents = pullback(flat.arguments.with_leaves(x), flat.rebuild(y), flat.rebuild(dy))
            return leaves_like(flat.arguments, cotangents, "custom_vjp", "the arguments and their cotangents")

        outputs = _core.custom_vjp(flat, flat_rule, flat.leaves)
        result: R = flat.rebuild(outputs)
        return result

    return ruled


def check_grad(
    f: Callable[..., Any], primals: Sequence[Any], *, order: int = 2, step: float = 1e-5, tolerance: float = 1e-5
) -> None:
    """Raises Error unless the derivatives of `f(*primals)` up to `order` agree with finite differences."""
    flat = Flattened(f, as_arguments("check_grad", primals))
    _core.check_grad(flat, flat.leaves, order, step, tolerance)


def sparse_derivative(
    op: str, derive: Callable[[Callable[[Any], Any]], Any], f: Callable[..., Any], argnums: Argnums, cache: _core.Sparse
) -> Callable[..., tuple[Any, SparseMatrix]]:
    def call(*args: Any) -> tuple[Any, SparseMatrix]:
        chosen = partial(op, f, argnums, args, {})[1]
        flat = Flattened(
            lambda variables, every: derive(partial(op, f, argnums, every, {})[0])(variables), [chosen, args]
        )
        outputs, matrix, result = cache.call(
            flat.arguments, tree_leaves(chosen), tree_leaves(args), flat, lambda: flat.result
        )
        return result.with_leaves(outputs), matrix

    return named_after(f)(call)


def sparse_jacobian(
    f: Callable[..., R], argnums: Argnums = 0, **options: Unpack[CompileOptions]
) -> Callable[..., tuple[R, SparseMatrix]]:
    """The compiled function that gives `f(...)` and its Jacobian, at a cost that follows the nonzeros.

    Rows and columns are the elements of the leaves. The pattern may rely on integer arguments, which must not change.
    """
    cache = _core.Sparse(False, checked_options(options))
    return sparse_derivative("sparse_jacobian", lambda of_chosen: of_chosen, f, argnums, cache)


def sparse_hessian(
    f: Callable[..., Any], argnums: Argnums = 0, **options: Unpack[CompileOptions]
) -> Callable[..., tuple[Array, Any, SparseMatrix]]:
    """The compiled function that gives the float scalar `f(...)`, its gradient and its Hessian."""
    cache = _core.Sparse(True, checked_options(options))
    derivatives = sparse_derivative("sparse_hessian", value_and_grad, f, argnums, cache)

    @named_after(f)
    def call(*args: Any) -> tuple[Array, Any, SparseMatrix]:
        (value, gradient), matrix = derivatives(*args)
        return value, gradient, matrix

    return call
