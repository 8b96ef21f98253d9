"""A feature's output on a fixed image, by which an edited function is recognised.

Stored files depend on these numbers, so the probe must never change.
"""

import math

import numpy as np

from structlearn.errors import InputError
from structlearn.features import Feature, State
from structlearn.inference.lattice import Lattice, neighbour_offsets
from structlearn.labels import Floats, Shape

Probe = list[tuple[float, float, float]]


def probe(
    feature: Feature, ndim: int, channels: int | None, value_range: tuple[float, float]
) -> Probe | None:
    """Return each column's root mean square and two means, or None if the feature fails."""
    shape = (32, 40) if ndim == 2 else (10,) * ndim
    low, high = value_range
    image = low + (high - low) * _pattern((*shape, channels) if channels else shape, 1)
    arguments: list[object] = [image]
    sites: Shape = shape
    if feature.kind == "pairwise":
        p, q = Lattice(shape, neighbour_offsets(ndim, 3**ndim - 1)).edge_ends()
        arguments, sites = [image, p, q], p[0].shape
    if feature.stateful:
        marks = _pattern(shape, 2)
        first, second = (
            np.select([marks < share, marks > 1 - share], [0, 1], -1).astype(np.int8)
            for share in (0.03, 0.06)
        )
        arguments.append(State(second, first, (marks > 0.5).astype(np.int8), n_edits=1))
    try:
        with np.errstate(all="ignore"):
            _, matrices = feature.columns(sites, ndim, *arguments)
    except InputError:
        return None
    values = np.nan_to_num(np.hstack(matrices, dtype=np.float64), posinf=0, neginf=0)
    signed = 2 * _pattern((len(values),), 3) - 1
    summary = np.sqrt((values**2).mean(axis=0)), values.mean(axis=0), signed @ values / len(values)
    return [tuple(column) for column in np.transpose(summary).tolist()]


def agrees(stored: Probe | None, found: Probe | None) -> bool:
    """Allow for float32 arithmetic that differs between machines, and no more."""
    if stored is None:
        return True
    if found is None or len(found) != len(stored):
        return False
    return all(
        np.allclose(new, old, rtol=0, atol=1e-5 * old[0] + 1e-30)
        for new, old in zip(found, stored, strict=True)
    )


def _pattern(shape: Shape, salt: int) -> Floats:
    """Return noise in (0, 1) from integer arithmetic, the same in every version of numpy."""
    index = np.arange(math.prod(shape), dtype=np.int64) + 1000 * salt
    return ((index * index % 65521 * 40503 + index * 9973) % 65521 + 0.5).reshape(shape) / 65521
