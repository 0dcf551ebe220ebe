"""What the grower asks of a splitting criterion.

A criterion is a named tuple of arrays and scalars. These functions are its methods: the one to run
is picked by the tuple's class when the caller is compiled. Every criterion also has `levels`,
`scratch` with room for a tile, and a `state` whose one record holds `n_planes` and
`chance_gain_per_level`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numba.extending import overload

from pleached.runtime.arrays import Array
from pleached.runtime.jit import STEP_OPTIONS
from pleached.trees.kernels.layout import BinCodes

Function = TypeVar("Function", bound=Callable[..., Any])


def implements(method: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Make the decorated function the `method` of the criteria of class `kind`."""

    def register(function: Function) -> Function:
        @wraps(function)
        def pick(criterion: Any, *_: Any) -> Function | None:
            return function if criterion.instance_class is kind else None

        overload(method, jit_options=cast(Any, STEP_OPTIONS))(pick)
        return function

    return register


def enter(criterion: Any, node: int, rows: Array, value: Array) -> bool:
    """Turn to a node and write its prediction to `value`. False if no split could improve it."""
    raise NotImplementedError


def search(
    criterion: Any,
    codes: BinCodes,
    node: int,
    rows: Array,
    features: Array,
    gains: Array,
    cuts: Array,
) -> None:
    """Write the best cut of each feature, and its gain."""
    raise NotImplementedError


def count_column(criterion: Any, column: Array, n_bins: int, rows: Array) -> None:
    """Count one feature into the first lane of `scratch`."""
    raise NotImplementedError


def level_mean(criterion: Any, cells: Array, cell: int) -> float:
    """What levels are ordered by, for the bin whose first plane is at `cell`; NaN if empty."""
    raise NotImplementedError


def scan(criterion: Any, cells: Array, tile: int, n_bins: int, has_missing: bool) -> Any:
    """The lanes of best gains and of their cuts, for the tile at offset `tile`, as ordered bins."""
    raise NotImplementedError


def leave(
    criterion: Any, codes: BinCodes, node: int, children: Any, small_rows: Array, go_on: bool
) -> None:
    """Finish with a node.

    `children` are the smaller child, whose rows are given, and the larger; 0 and 0 for a leaf.
    `go_on` says whether either will be searched.
    """
    raise NotImplementedError
