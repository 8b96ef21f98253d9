"""The robots' brush."""

import itertools
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError
from structlearn.jit import kernel
from structlearn.labels import Labels, Shape, no_strokes

Indices = NDArray[np.intp]


def dab(truth: Labels, centre: int | tuple[int, ...], radius: int) -> Labels:
    """Return a disc of the true label at a pixel or flat index, shrunk to hold no other label.

    Unlabelled pixels neither shrink the disc nor get marked.
    """
    if truth.dtype.kind != "i":
        truth = truth.astype(np.int32)
    if isinstance(centre, tuple):
        centre = int(np.ravel_multi_index(centre, truth.shape))
    if not 0 <= centre < truth.size or radius < 0:
        raise InputError(f"no brush of radius {radius} lies at index {centre} of {truth.size}")
    strokes = no_strokes(truth.shape, truth.dtype)
    _dab(truth.ravel(), int(centre), *_ball(truth.shape, radius), strokes.ravel())
    return strokes


@lru_cache(maxsize=256)
def _ball(shape: Shape, radius: int) -> tuple[Indices, Indices, Indices]:
    """Return the shape, and a ball's offsets from the inside out with the radius each needs."""
    reach = [range(-min(radius, n), min(radius, n) + 1) for n in shape]
    offsets = np.array(list(itertools.product(*reach)), np.intp)
    radii = np.ceil(np.sqrt((offsets**2).sum(axis=1))).astype(np.intp)
    inside_out = np.argsort(radii, kind="stable")[: np.count_nonzero(radii <= radius)]
    return np.array(shape, np.intp), offsets[inside_out], radii[inside_out]


@kernel
def _dab(
    truth: Labels, centre: int, shape: Indices, offsets: Indices, radii: Indices, strokes: Labels
) -> None:
    position, rest = np.empty_like(shape), centre
    for axis in range(len(shape) - 1, -1, -1):
        rest, position[axis] = divmod(rest, shape[axis])
    label, too_wide = truth[centre], radii[-1] + 1
    pixels = np.full(len(radii), centre)
    for i in range(len(radii)):
        pixel, on_grid = 0, True
        for axis in range(len(shape)):
            coordinate = position[axis] + offsets[i, axis]
            on_grid &= 0 <= coordinate < shape[axis]
            pixel = pixel * shape[axis] + coordinate
        if on_grid and truth[pixel] == label:
            pixels[i] = pixel
        elif on_grid and truth[pixel] >= 0:
            too_wide = radii[i]
            break
    for i in range(len(radii)):
        if radii[i] < too_wide:
            strokes[pixels[i]] = label
