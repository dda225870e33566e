"""Trees: the tuples, lists, dicts and dataclasses of arrays that transforms take and give."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from . import _core
from ._core import Array, Structure

__all__ = ["Static", "to_device", "tree_leaves", "tree_map", "wait_for"]

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)


class Static(Generic[H]):
    """A value that no transform looks into, such as a number that decides a shape. `jit` compiles once for each."""

    __slots__ = ("value",)

    def __init__(self, value: H) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and _core.is_same_value(self.value, other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value) if isinstance(self.value, float) else self.value)  # NaN hashes by identity.

    def __repr__(self) -> str:
        return f"Static({self.value!r})"


class Star:
    def __repr__(self) -> str:
        return "*"


STAR = Star()


@functools.lru_cache(maxsize=1024)
def fields_of(cls: type) -> tuple[tuple[str, bool], ...]:
    """Of a dataclass: each name, and whether it is static."""
    import dataclasses  # Whoever has made one has paid for this import.

    return tuple((field.name, bool(field.metadata.get("static"))) for field in dataclasses.fields(cls))


def require_only_fields(instance: object) -> None:
    """Any other attribute would be lost when the dataclass is rebuilt."""
    cls = type(instance)
    for name in vars(instance).keys() - dict(fields_of(cls)).keys():  # type: ignore[arg-type]
        if not isinstance(getattr(cls, name, None), functools.cached_property) and not name.startswith("__"):
            raise _core.refusal(f"{cls.__name__}.{name} is not a field; declare it with field(init=False)")


def assemble(cls: type, values: Sequence[object]) -> object:
    """Not by `__init__`, whose checks may not hold for tangents and batches, or be able to read them."""
    instance: object = object.__new__(cls)
    for (name, _), value in zip(fields_of(cls), values, strict=True):
        object.__setattr__(instance, name, value)
    return instance


def leaves_like(structure: Structure, tree: object, op: str, what: str) -> list[Array]:
    """The leaves of a tree that must have this structure."""
    leaves, found = _core.flatten(tree)
    if found != structure:
        raise _core.refusal(f"{op}: {what} differ in structure: {structure} and {found}")
    return leaves


class Flattened:
    """A function of trees as a function of leaves. It remembers the structure of its result."""

    result: Structure

    def __init__(self, f: Callable[..., Any], arguments: Sequence[object]) -> None:
        self.f = f
        self.leaves, self.arguments = _core.flatten(tuple(arguments))

    def __call__(self, leaves: list[Array]) -> list[Array]:
        outputs, self.result = _core.flatten(self.f(*self.arguments.with_leaves(leaves)))
        return outputs

    def rebuild(self, outputs: Sequence[Array]) -> Any:
        return self.result.with_leaves(outputs)


def tree_leaves(tree: object) -> list[Array]:
    """The arrays and numbers of a tree, in order. A dict's are in the order of its sorted keys."""
    return _core.flatten(tree)[0]


def tree_map(f: Callable[..., Any], tree: T, *others: T) -> T:
    """The tree of `f(leaf, the same leaf of each other tree...)`."""
    leaves, structure = _core.flatten(tree)
    rest = (leaves_like(structure, other, "tree_map", "the trees") for other in others)
    mapped: T = structure.with_objects([f(*alike) for alike in zip(leaves, *rest, strict=True)])
    return mapped


def to_device(tree: T, /, device: str) -> T:
    """The tree, with its arrays on a device, which has the name of its backend: "cpu", "cuda" or "cuda:1"."""
    leaves, structure = _core.flatten(tree)
    moved: T = structure.with_leaves(_core.to_device(leaves, device))
    return moved


def wait_for(tree: object) -> None:
    """Waits until the arrays that a GPU is still computing are ready."""
    _core.wait_for(tree_leaves(tree))
