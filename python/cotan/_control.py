"""Loops, branches and solvers that are traced once, and stay what they are when differentiated and compiled."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._core import Array, Structure
from ._creation import operand
from ._trees import Flattened, leaves_like
from .typing import ArrayLike

__all__ = ["cond", "debug_print", "find_root", "fixed_point", "for_loop", "scan", "switch", "while_loop"]

FlatFunction = Callable[[list[Array]], list[Array]]
CARRIES = "the carries before and after the body"


def scan(
    body: Callable[[Any, Any], tuple[Any, Any]],
    initial: Any,
    xs: Any = None,
    length: int | None = None,
    *,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `carry, y = body(carry, x)` for each slice along the first axis of xs; gives the last carry and the ys."""
    carries, structure = _core.flatten(initial)

    def step(carry: Any, x: Any) -> tuple[Any, Any]:
        result = body(carry, x)
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise _core.refusal(f"scan: the body must give a pair of a carry and a y, not {_core.flatten(result)[1]}")
        leaves_like(structure, result[0], "scan", CARRIES)
        return result[0], result[1]

    flat = Flattened(step, [initial, xs])
    outputs = _core.scan(flat, carries, flat.leaves[len(carries) :], reverse, length)
    last, ys = flat.rebuild(outputs)
    return last, ys


def on_leaves(op: str, f: Callable[[Any], Any], structure: Structure, what: str = CARRIES) -> FlatFunction:
    """For a function from a tree to another like it."""
    return lambda leaves: leaves_like(structure, f(structure.with_leaves(leaves)), op, what)


def while_loop(condition: Callable[[Any], ArrayLike], body: Callable[[Any], Any], initial: Any) -> Any:
    """Runs `carry = body(carry)` while `condition(carry)` holds. Reverse mode needs no bound on the steps."""
    carries, structure = _core.flatten(initial)

    def test(leaves: list[Array]) -> list[Array]:
        return [operand(condition(structure.with_leaves(leaves)))]

    return structure.with_leaves(_core.while_loop(test, on_leaves("while_loop", body, structure), carries))


def for_loop(begin: ArrayLike, end: ArrayLike, body: Callable[[Array, Any], Any], initial: Any) -> Any:
    """Runs `carry = body(i, carry)` for each i from `begin` up to but without `end`."""
    carries, structure = _core.flatten(initial)

    def step(leaves: list[Array]) -> list[Array]:
        return leaves_like(structure, body(leaves[0], structure.with_leaves(leaves[1:])), "for_loop", CARRIES)

    return structure.with_leaves(_core.for_loop(begin, end, step, carries))


def run_branch(
    op: str, choose: Callable[[list[FlatFunction]], list[Array]], branches: Sequence[Callable[..., Any]], args: Any
) -> Any:
    structures: list[Structure] = []

    def flattened(branch: Callable[..., Any]) -> FlatFunction:
        def run(_: list[Array]) -> list[Array]:
            result = branch(*args)
            structures.append(_core.flatten(result)[1])
            return leaves_like(structures[0], result, op, "the branches' results")

        return run

    outputs = choose([flattened(branch) for branch in branches])
    return structures[0].with_leaves(outputs)


def cond(predicate: ArrayLike, if_true: Callable[..., Any], if_false: Callable[..., Any], *args: Any) -> Any:
    """`if_true(*args)` if the bool scalar holds, else `if_false(*args)`. Both are traced, but only one runs."""
    return run_branch("cond", lambda flat: _core.cond(predicate, flat), [if_false, if_true], args)


def switch(index: ArrayLike, branches: Sequence[Callable[..., Any]], *args: Any) -> Any:
    """`branches[index](*args)`. An index out of range clamps to the nearer end."""
    return run_branch("switch", lambda flat: _core.switch(index, flat), branches, args)


def debug_print(format: str, *arrays: ArrayLike) -> None:
    """Writes a line to standard error whenever the program gets here, with an array in place of each "{}"."""
    _core.debug_print(format, arrays)


def solved(op: str, what: str, f: Callable[[Any], Any], guess: Any, *options: float | None) -> Any:
    first, structure = _core.flatten(guess)
    return structure.with_leaves(getattr(_core, op)(on_leaves(op, f, structure, what), first, *options))


def fixed_point(
    f: Callable[[Any], Any],
    guess: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    max_steps: int | None = None,
) -> Any:
    """The tree x with x == f(x), or NaN. It is differentiated implicitly, by whatever f captures."""
    return solved("fixed_point", "the guess and f's result", f, guess, rtol, atol, max_steps)


def find_root(
    f: Callable[[Any], Any],
    guess: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    max_steps: int | None = None,
) -> Any:
    """The tree x with f(x) == 0, by Newton's method, or NaN. It is differentiated as `fixed_point` is."""
    return solved("find_root", "the unknowns and the residuals", f, guess, rtol, atol, max_steps)
