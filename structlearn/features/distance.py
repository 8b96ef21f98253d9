"""How much nearer a pixel is to the object's strokes than to the background's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from structlearn.features.base import Image, unary
from structlearn.features.filters import blur
from structlearn.features.guides import path_lengths, relative_steps
from structlearn.features.state import State
from structlearn.inference.lattice import grid_lattice
from structlearn.jit import inlined, kernel

Singles = NDArray[np.float32]

_SWEEPS = 2


@unary(state=True)
def stroke_distance(
    image: Image, state: State, colour_shares: Sequence[float] = (0, 0.9, 0.999)
) -> dict[str, Singles]:
    """`(b - o) / (b + o)`, with b and o the geodesic distances to each label's strokes.

    A column's share says how much of a step's squared length comes from the change in colour, and
    not from the distance covered. The distances come from raster sweeps, so they overestimate
    paths that turn back more than a few times. Without strokes of both labels the value is 0.
    """
    ndim = state.strokes.ndim
    lattice = grid_lattice(state.strokes.shape, 3**ndim - 1)
    seeds = [state.strokes == label for label in (0, 1)]
    names = [f"colour share {share:g}" for share in colour_shares]
    if not (seeds[0].any() and seeds[1].any()):
        return {name: np.zeros(lattice.shape, np.float32) for name in names}
    if "colour steps" not in state.cache:
        state.cache["colour steps"] = relative_steps(lattice, blur(image, 1, ndim), power=2)
    start = np.array([lattice.pad(seed, bool) for seed in seeds])
    columns = {}
    for name, share in zip(names, colour_shares, strict=True):
        lengths = path_lengths(lattice, state.cache["colour steps"], share)
        distances = np.where(start, np.float32(0), np.float32(np.inf))
        _sweep(distances, lengths, lattice.shifts, lattice.margin)
        background, foreground = map(lattice.view, distances)
        columns[name] = (background - foreground) / (background + foreground + 1e-12)
    return columns


@kernel
def _sweep(distances: Singles, lengths: Singles, shifts: tuple[int, ...], margin: int) -> None:
    """Each pixel waits for the one before it, so the two labels' rows advance together."""
    end = distances.shape[1] - margin
    for _ in range(_SWEEPS):
        for p in range(margin, end):
            _relax(distances, lengths, shifts, p, -1)
        for p in range(end - 1, margin - 1, -1):
            _relax(distances, lengths, shifts, p, 1)


@inlined
def _relax(distances: Singles, lengths: Singles, shifts: tuple[int, ...], p: int, way: int) -> None:
    here = np.uintp(p)
    background, foreground = distances[0, here], distances[1, here]
    # The first offset is the next pixel of the row: taking it last shortens the wait.
    for d in range(len(shifts) - 1, -1, -1):
        there = np.uintp(p + way * shifts[d])
        length = lengths[d, here if way > 0 else there]
        background = min(background, distances[0, there] + length)
        foreground = min(foreground, distances[1, there] + length)
    distances[0, here], distances[1, here] = background, foreground
