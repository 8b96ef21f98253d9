"""Shortest paths on a grid, and the forests that they form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.inference.lattice import Lattice, Offset
from structlearn.jit import inlined, kernel

Singles = NDArray[np.float32]
Arcs = NDArray[np.int8]
Mask = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Cells = NDArray[np.int32]

ROOT, UNREACHED = -1, -2


@dataclass(frozen=True)
class Forest:
    """Each pixel's distance from a root and the way to its parent, in the lattice's flat layout.

    Arc `2 * d` leads along offset d, and `2 * d + 1` against it.
    """

    lattice: Lattice
    distances: Singles
    arcs: Arcs

    @classmethod
    def bare(cls, lattice: Lattice) -> "Forest":
        length = lattice.length
        return cls(
            lattice, np.full(length, np.inf, np.float32), np.full(length, UNREACHED, np.int8)
        )

    def grown(self, roots: Mask, lengths: Singles, fenced: Mask | None = None) -> "Forest":
        """Add roots, and let Dijkstra's search from them take the pixels that it brings closer.

        `lengths` has a row per offset, infinite off the grid. No step enters `fenced` from outside.
        """
        lattice, distances, arcs = self.lattice, self.distances.copy(), self.arcs.copy()
        sources = np.flatnonzero(lattice.pad(roots, bool)).astype(np.int32)
        distances[sources], arcs[sources] = 0, ROOT
        fence = np.zeros(lattice.length, bool) if fenced is None else lattice.pad(fenced, bool)
        _dijkstra(lengths, lattice.shifts, sources, fence, distances, arcs)
        return Forest(lattice, distances, arcs)

    def visible(self, mask: Mask) -> Mask:
        """Return the pixels whose whole path to a root lies in the mask."""
        cells = self.lattice.pad(mask, bool)
        _hide(cells, self.arcs, self.lattice.shifts)
        return self.lattice.view(cells)

    def ties(self) -> dict[Offset, tuple[Mask, Mask]]:
        """Say, by offset, where p's parent is p + offset, and where it is the other way round."""
        lattice, ties = self.lattice, {}
        for d, (offset, shift) in enumerate(zip(lattice.offsets, lattice.shifts, strict=True)):
            ahead = np.roll(self.arcs, -shift)
            ties[offset] = lattice.view(self.arcs) == 2 * d, lattice.view(ahead) == 2 * d + 1
        return ties


def with_forests(
    cost: NDArray[Any], weights: Mapping[Offset, Any], forests: Sequence[Forest]
) -> tuple[NDArray[Any], Mapping[Offset, Any]]:
    """Return a cut's cost and weights, with the rule that an object pixel's parent is object."""
    if not forests:
        return cost, weights
    directed = {offset: (weight, weight) for offset, weight in weights.items()}
    for forest in forests:
        cost = np.where(forest.lattice.view(forest.arcs) == UNREACHED, np.inf, cost)
        for offset, (up, down) in forest.ties().items():
            forward, backward = directed.get(offset, (np.float32(0), np.float32(0)))
            directed[offset] = np.where(up, np.inf, forward), np.where(down, np.inf, backward)
    return cost, directed


def visible_in_all(mask: Mask, forests: Sequence[Forest]) -> Mask:
    """Return the largest part of a mask that is star-convex in every forest."""
    while True:
        before = mask
        for forest in forests:
            mask = forest.visible(mask)
        if len(forests) < 2 or np.array_equal(mask, before):
            return mask


@kernel
def _dijkstra(
    lengths: Singles,
    shifts: tuple[int, ...],
    sources: Cells,
    fence: Mask,
    distances: Singles,
    arcs: Arcs,
) -> None:
    # A key holds a distance's bits, which sort as it does, above its cell's index.
    heap, places = np.empty(len(distances), np.uint64), np.full(len(distances), -1, np.int32)
    bits, size = distances.view(np.uint32), len(sources)
    for i in range(size):
        heap[i], places[sources[i]] = sources[i], i
    while size:
        p = np.intp(heap[0] & np.uint64(2**32 - 1))
        size -= 1
        _sift_down(heap, places, size)
        distance, is_inside = distances[np.uintp(p)], fence[np.uintp(p)]
        for d in range(len(shifts)):
            for back in range(2):
                q = np.uintp(p - shifts[d] if back else p + shifts[d])
                through = distance + lengths[d, q if back else np.uintp(p)]
                if through < distances[q] and (is_inside or not fence[q]):
                    distances[q], arcs[q] = through, 2 * d + 1 - back
                    place = places[q]
                    if place < 0:
                        place, size = size, size + 1
                    _sift_up(heap, places, place, np.uint64(bits[q]) << np.uint64(32) | q)


@inlined
def _sift_down(heap: Keys, places: Cells, size: int) -> None:
    """Fill the top's place: move the hole down to a leaf, which needs no branch, then back up."""
    hole, child = 0, 1
    while child < size:
        child += heap[np.uintp(child + 1)] < heap[np.uintp(child)]
        _put(heap, places, hole, heap[np.uintp(child)])
        hole, child = child, 2 * child + 1
    if hole < size:
        _sift_up(heap, places, hole, heap[np.uintp(size)])


@inlined
def _sift_up(heap: Keys, places: Cells, hole: int, key: np.uint64) -> None:
    while hole and heap[np.uintp((hole - 1) >> 1)] > key:
        _put(heap, places, hole, heap[np.uintp((hole - 1) >> 1)])
        hole = (hole - 1) >> 1
    _put(heap, places, hole, key)


@inlined
def _put(heap: Keys, places: Cells, place: int, key: np.uint64) -> None:
    heap[np.uintp(place)] = key
    places[key & np.uint64(2**32 - 1)] = place


@kernel
def _hide(cells: Mask, arcs: Arcs, shifts: tuple[int, ...]) -> None:
    is_known, path = arcs == ROOT, np.empty(len(cells), np.int32)
    for start in range(len(cells)):
        p, count = start, 0
        while cells[p] and not is_known[p] and arcs[p] != UNREACHED:
            path[count] = p
            count += 1
            p += shifts[arcs[p] >> 1] * (1 - 2 * (arcs[p] & 1))
        cells[p] &= is_known[p]
        for q in path[:count]:
            cells[q], is_known[q] = cells[p], True
