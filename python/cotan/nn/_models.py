"""What takes a whole model, which is any function of a Scope and its inputs."""

from collections.abc import Callable
from typing import Any, Unpack

from .. import _core
from .._core import Array
from .._core.nn import Optimizer, Scope, TrainStep
from .._options import checked_options
from ..typing import ArrayLike, CompileOptions, DTypeLike
from ._records import Variables

Layer = Callable[[Scope, Array], Array] | Callable[[Array], Array]


def takes_scope(layer: Callable[..., Any]) -> bool:
    import inspect  # It takes longer to import than the whole package.

    layer = inspect.unwrap(layer)
    if type(layer).__module__ == _core.nn.__name__:
        return not isinstance(layer, _core.nn.MaxPool | _core.nn.AvgPool)
    try:
        parameters = inspect.signature(layer).parameters.values()
    except (TypeError, ValueError):
        return False
    positional = (each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))
    return sum(each.default is each.empty for each in positional) == 2


def with_scope(layer: Callable[..., Array]) -> Callable[[Scope, Array], Array]:
    return layer if takes_scope(layer) else lambda _, x: layer(x)


class Sequential:
    """Each layer in turn, in the scopes "0", "1" and so on. A layer takes a scope and an array, or an array alone."""

    __slots__ = ("layers",)

    def __init__(self, *layers: Layer) -> None:
        self.layers = layers

    def __call__(self, scope: Scope | Variables, x: ArrayLike) -> Array:
        root = scope if isinstance(scope, Scope) else Scope(scope)
        return _core.in_sequence([with_scope(layer) for layer in self.layers], root, x)


def init(key: ArrayLike, model: Callable[..., Any], *inputs: Any, dtype: DTypeLike = "float32") -> Variables:
    """The variables that `model(scope, *inputs)` asks for. The model is traced, so only the inputs' types matter."""
    leaves, structure = _core.flatten(inputs)

    def flat(scope: Scope, arrays: list[Array]) -> None:
        model(scope, *structure.with_leaves(arrays))

    return _core.init_variables(key, dtype, flat, leaves)


def train_step(loss: Callable[..., Any], optimizer: Optimizer, **options: Unpack[CompileOptions]) -> TrainStep:
    """The compiled `step(state, *batch)`, which differentiates `loss(scope, *batch)` and updates a TrainState in place.

    The loss gives a float scalar, or a tuple that starts with one, and the step returns the same.
    """
    step = TrainStep(optimizer, checked_options(options))

    def checked(*args: Any) -> Any:
        result = loss(*args)
        if _core.as_array(result[0] if isinstance(result, tuple) and result else result) is None:
            given = _core.flatten(result)[1]
            raise _core.refusal(
                f"train_step: the loss must give a scalar, or a tuple that starts with one, not {given}"
            )
        return result

    vars(step)["_loss"] = checked
    return step
