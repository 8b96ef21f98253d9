"""Costs of cutting an edge."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from structlearn.features.base import Image, pairwise
from structlearn.features.filters import blur
from structlearn.inference.lattice import Index
from structlearn.jit import kernel


@pairwise
def ising(image: Image, p: Index, q: Index) -> NDArray[np.float32]:
    """A constant, which charges for the boundary's length."""
    return np.ones(len(p[0]), np.float32)


@pairwise
def contrast(
    image: Image, p: Index, q: Index, rates: Sequence[float] = (1,), scales: Sequence[float] = (0,)
) -> NDArray[np.float32] | dict[str, NDArray[np.float32]]:
    """`exp(-rate * d / (2 * mean(d)))`, with d the squared colour step along the edge.

    There is a column for each rate and each scale at which the image is blurred first.
    """
    columns = {}
    for scale in scales:
        steps = squared_steps(blur(image, scale, len(p)), p, q)
        mean = float(steps.mean()) if steps.any() else 1.0
        for rate in rates:
            # The floor keeps results out of float32's slow subnormal range.
            exponent = np.maximum(steps * (-rate / (2 * mean)), -40, dtype=np.float32)
            columns[f"rate {rate:g}, scale {scale:g}"] = np.exp(exponent, out=exponent)
    return columns if len(columns) != 1 else columns.popitem()[1]


def squared_steps(image: Image, p: Index, q: Index) -> NDArray[np.float64]:
    """Return `((image[p] - image[q]) ** 2).sum(-1)`, for any number of channels."""
    shape = image.shape[: len(p)]
    colours = np.ascontiguousarray(image, np.float64).reshape(int(np.prod(shape)), -1)
    return _squared_steps(colours, shape, tuple(p), tuple(q))


@kernel
def _squared_steps(
    colours: NDArray[np.float64], shape: tuple[int, ...], p: Index, q: Index
) -> NDArray[np.float64]:
    steps = np.empty(len(p[0]))
    for axis in range(len(shape)):
        if len(p[axis]) != len(steps) or len(q[axis]) != len(steps):
            raise IndexError("p and q must have the same length on every axis")
    for edge in range(len(steps)):
        here = there = 0
        for axis in range(len(shape)):
            start, end = p[axis][edge], q[axis][edge]
            if min(start, end) < 0 or max(start, end) >= shape[axis]:
                raise IndexError("an edge leaves the image")
            here, there = here * shape[axis] + start, there * shape[axis] + end
        step = 0.0
        for channel in range(colours.shape[1]):
            step += (colours[np.uintp(here), channel] - colours[np.uintp(there), channel]) ** 2
        steps[edge] = step
    return steps
