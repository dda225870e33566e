"""The trees that layers take and give."""

from typing import NamedTuple

from .._core import Array


class Variables(NamedTuple):
    """A model's arrays, by dotted names such as "blocks.0.attention.q_proj.weight"."""

    parameters: dict[str, Array]
    buffers: dict[str, Array]


class KvCache(NamedTuple):
    """The keys and values of one layer at the positions so far."""

    keys: Array
    values: Array


class Recurrence(NamedTuple):
    """Each state after each step, of which the first is the output, and each state at the end."""

    states: list[Array]
    last: list[Array]


class RecurrentResult(NamedTuple):
    """The output of the last layer, and each state at the end."""

    output: Array
    last: list[Array]
