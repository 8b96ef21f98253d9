"""A grid's pixels and edges, laid out flat for vector code."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from structlearn.errors import InputError
from structlearn.simd import aligned_zeros, round_up

Offset = tuple[int, ...]
Index = tuple[NDArray[np.intp], ...]

# In pixels. Building the edges' indices takes as long as a feature does, but they are large.
_LARGEST_CACHED = 2**18


def neighbour_offsets(ndim: int, connectivity: int) -> tuple[Offset, ...]:
    """Return one of each pair of opposite offsets: 4 or 8 neighbours in 2-D, 6, 18 or 26 in 3-D."""
    forward = [step for step in itertools.product((0, 1, -1), repeat=ndim) if step > (0,) * ndim]
    choices = {}
    for axes in range(1, ndim + 1):
        offsets = tuple(step for step in forward if np.count_nonzero(step) <= axes)
        choices[2 * len(offsets)] = offsets
    if connectivity not in choices:
        raise InputError(
            f"connectivity must be one of {list(choices)} in {ndim}-D, got {connectivity!r}"
        )
    return choices[connectivity]


@dataclass(frozen=True)
class Lattice:
    """Pixels in row-major order, with a margin of unused cells before and after them.

    An offset is then one constant shift, and no step from a pixel leaves the array. Edge arrays
    have a row per offset, and hold zero for an edge that leaves the grid.
    """

    shape: tuple[int, ...]
    offsets: tuple[Offset, ...]

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def shifts(self) -> tuple[int, ...]:
        strides = [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
        return tuple(int(np.dot(offset, strides)) for offset in self.offsets)

    @cached_property
    def margin(self) -> int:
        return round_up(max(map(abs, self.shifts)) + 1)

    @cached_property
    def length(self) -> int:
        return round_up(self.size) + 2 * self.margin

    def zeros(self, *rows: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        return aligned_zeros((*rows, self.length), dtype)

    def pad(self, values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
        """Return values shaped like the grid in the flat layout, with zeros in the margins."""
        flat = np.zeros(self.length, dtype)
        flat[self.margin : self.margin + self.size] = values.reshape(-1)
        return flat

    def view(self, flat: NDArray[Any]) -> NDArray[Any]:
        """Return a flat array's pixels, shaped like the grid and sharing its memory."""
        return flat[self.margin : self.margin + self.size].reshape(self.shape)

    def by_offset(self, rows: NDArray[Any]) -> dict[Offset, NDArray[Any]]:
        return {offset: self.view(row) for offset, row in zip(self.offsets, rows, strict=True)}

    def has_edge(self) -> NDArray[np.bool_]:
        """Return, by offset and cell, whether an edge starts there and ends on the grid."""
        present = np.zeros((len(self.offsets), self.length), bool)
        for offset, pixels in self.by_offset(present).items():
            pixels[tuple(slice(span.start, span.stop) for span in self._spans(offset))] = True
        return present

    def edge_ends(self) -> tuple[Index, Index]:
        """Return index tuples of every edge's two ends, in the order of `has_edge`."""
        return _recent_edge_ends(self) if self.size <= _LARGEST_CACHED else self._edge_ends()

    def _edge_ends(self) -> tuple[Index, Index]:
        boxes = [self._spans(offset) for offset in self.offsets]
        ends = np.empty((2, len(self.shape), sum(math.prod(map(len, b)) for b in boxes)), np.intp)
        start = 0
        for offset, box in zip(self.offsets, boxes, strict=True):
            lengths = [len(span) for span in box]
            stop = start + math.prod(lengths)
            for axis, positions in enumerate(np.ix_(*(np.arange(s.start, s.stop) for s in box))):
                ends[0, axis, start:stop].reshape(lengths)[...] = positions
                ends[1, axis, start:stop].reshape(lengths)[...] = positions + offset[axis]
            start = stop
        ends.flags.writeable = False
        return tuple(ends[0]), tuple(ends[1])

    def _spans(self, offset: Offset) -> list[range]:
        """Return the box of pixels whose neighbour at this offset is on the grid."""
        return [
            range(max(0, -step), max(0, length - max(0, step)))
            for step, length in zip(offset, self.shape, strict=True)
        ]


_recent_edge_ends = lru_cache(maxsize=3)(Lattice._edge_ends)


@lru_cache(maxsize=256)
def grid_lattice(shape: tuple[int, ...], connectivity: int) -> Lattice:
    return Lattice(shape, neighbour_offsets(len(shape), connectivity))
