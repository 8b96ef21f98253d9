"""Evaluate feature functions on one image, check what they return, and store it as tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from structlearn.energies import tiles
from structlearn.errors import InputError
from structlearn.features.base import Feature, Image, Kind
from structlearn.features.state import State
from structlearn.inference.lattice import Index, Lattice
from structlearn.labels import Floats
from structlearn.simd import LANES, aligned_zeros

# Below this many pixels, describing the sites takes as long as the features do.
_SMALL = 2**14


@dataclass(frozen=True)
class Columns:
    """The stored output of some features of one kind."""

    tiles: tiles.Tiles
    names: list[list[str]]
    squares: Floats
    count: int


@dataclass(frozen=True)
class _Sites:
    """The pixels or the edges of a lattice."""

    present: NDArray[np.bool_]
    factors: Floats
    shape: tuple[int, ...]
    ends: tuple[Index, ...]


def evaluate_columns(
    features: Sequence[Feature], kind: Kind, image: Image, lattice: Lattice, state: State | None
) -> Columns:
    """Return the columns of the features of one kind: the stateful ones if a state is given."""
    chosen = [f for f in features if f.kind == kind and f.stateful == (state is not None)]
    if not chosen:
        return _no_columns(lattice, kind)
    sites = (_cached_sites if lattice.size <= _SMALL else _sites)(lattice, kind)
    arguments = image, *sites.ends, *(() if state is None else (state,))
    outputs = [feature.columns(sites.shape, len(lattice.shape), *arguments) for feature in chosen]
    names = [name for own, _ in outputs for name in own]
    matrices = [matrix for _, own in outputs for matrix in own]
    shape = len(sites.present), lattice.length // LANES, len(names), LANES
    stored, column = aligned_zeros(shape, np.float32), 0
    for matrix in matrices:
        tiles.pack(matrix, sites.present, sites.factors, stored, column)
        column += matrix.shape[1]
    squares, negatives = tiles.summarise(stored)
    faulty = ~np.isfinite(squares) | ((negatives < 0) & (kind == "pairwise"))
    if faulty.any():
        column = int(faulty.argmax())
        values = [values for matrix in matrices for values in matrix.T][column]
        raise InputError(f"feature {names[column]!r} {_fault(values, sites)}")
    return Columns(stored, [own for own, _ in outputs], squares, len(matrices[0]) if names else 0)


@lru_cache(maxsize=64)
def _no_columns(lattice: Lattice, kind: Kind) -> Columns:
    rows = 1 if kind == "unary" else len(lattice.offsets)
    empty = np.zeros((rows, lattice.length // LANES, 0, LANES), np.float32)
    return Columns(empty, [], np.zeros(0), 0)


def _sites(lattice: Lattice, kind: Kind) -> _Sites:
    if kind == "unary":
        present = lattice.pad(np.ones(lattice.shape, bool), bool)
        return _Sites(present[None], np.ones(1), lattice.shape, ())
    p, q = lattice.edge_ends()
    lengths = np.linalg.norm(lattice.offsets, axis=1)
    return _Sites(lattice.has_edge(), 1 / lengths, p[0].shape, (p, q))


_cached_sites = lru_cache(maxsize=8)(_sites)


def _fault(values: Floats, sites: _Sites) -> str:
    if np.isnan(values).any():
        site, cause = np.isnan(values).argmax(), "is NaN"
        rule = "features must be finite"
    elif np.abs(values).max() > np.finfo(np.float32).max:
        site = np.abs(values).argmax()
        cause, rule = f"is {values[site]:g}", "features must be finite in float32"
    else:
        site = values.argmin()
        cause, rule = f"is negative ({values[site]:g})", "a cut needs edge features of at least 0"
    if sites.ends:
        p, q = (tuple(int(axis[site]) for axis in end) for end in sites.ends)
        return f"{cause} on the edge from {p} to {q}; {rule}"
    return f"{cause} at pixel {tuple(map(int, np.unravel_index(site, sites.shape)))}; {rule}"
