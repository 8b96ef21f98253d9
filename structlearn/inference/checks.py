"""Checks of a grid cut's arguments."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn.errors import InputError
from structlearn.inference.lattice import Offset
from structlearn.inference.maxflow import Doubles, Integers

Weight = ArrayLike | tuple[ArrayLike, ArrayLike]

# The most that all finite sizes may add up to, so that no sum of them overflows.
LARGEST_TOTAL = 2.0**1020


def offset_of(offset: Any, ndim: int) -> Offset:
    try:
        steps = tuple(map(operator.index, offset))
    except TypeError:
        steps = ()
    if len(steps) != ndim or not any(steps):
        raise InputError(f"an offset must be a tuple of {ndim} integers, not all 0, got {offset!r}")
    return steps


def sides(weight: Weight) -> tuple[Any, ...]:
    if not isinstance(weight, tuple):
        return weight, weight
    if len(weight) != 2:
        raise InputError(f"a tuple of weights must be (forward, backward), got {len(weight)} items")
    return weight


def real(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, got dtype {array.dtype}")
    return array


def like_cost(values: ArrayLike, name: str, offset: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    array = real(values, name)
    if array.ndim and array.shape != shape:
        raise InputError(
            f"{name}[{offset}] must be a number or have cost's shape {shape}, got {array.shape}"
        )
    return array


def spread_over(cells: Integers, values: ArrayLike, name: str) -> Doubles:
    array, spread = real(values, name), np.empty(cells.shape)
    try:
        spread[...] = array
    except ValueError:
        raise InputError(
            f"{name} must broadcast to the selection's shape {cells.shape}, got {array.shape}"
        ) from None
    return spread


def refuse_nan(cost: NDArray[Any]) -> None:
    if np.isnan(cost).any():
        raise InputError("cost must not hold NaN")


def refuse_negative(weights: Doubles, offset: Offset) -> None:
    if not (weights >= 0).all():
        raise InputError(f"weights[{offset}] must be non-negative, got {weights.min()}")


def refuse_overflow(size: float) -> None:
    if size > LARGEST_TOTAL:
        raise InputError(
            f"the finite costs and weights must add up to under {LARGEST_TOTAL:.0e} in size, "
            f"got {size:.0e}; use inf for a hard constraint"
        )
