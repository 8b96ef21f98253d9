"""Exact minimum cuts on grids of any dimension."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structlearn.inference import maxflow

Offset = tuple[int, ...]
Weight = ArrayLike | tuple[ArrayLike, ArrayLike]


def grid_cut(cost: ArrayLike, weights: Mapping[Any, Weight]) -> np.ndarray:
    """Return the boolean mask of least energy, the smallest if several tie."""
    return GridGraph(cost, weights).solve()


class GridGraph:
    """A grid cut that can be edited, solved again and rolled back."""

    def __init__(
        self,
        cost: ArrayLike,
        weights: Mapping[Any, Weight],
        flow: Mapping[Any, ArrayLike] | None = None,
    ) -> None:
        cost = np.asarray(cost, float)
        self.shape = cost.shape
        self._offsets = list(weights)
        for offset in self._offsets:
            if len(offset) != cost.ndim or not any(offset):
                raise ValueError(f"an offset must be {cost.ndim} integers, not all 0; got {offset}")
        strides = [math.prod(self.shape[axis + 1 :]) for axis in range(cost.ndim)]
        shifts = [
            int(np.dot(offset, strides)) if self._on_grid(offset).any() else 1
            for offset in self._offsets
        ]
        margin = max(map(abs, shifts), default=0)
        self._pixels = slice(margin, margin + cost.size)
        n = cost.size + 2 * margin + 1
        self._net = maxflow.Network(
            np.array(shifts, np.int64),
            np.zeros(n),
            *np.zeros((3, len(shifts), n)),
            np.zeros(n),
            np.zeros(n, np.int8),
            np.full(n, maxflow.ROOT, np.int32),
            np.zeros(n, np.int32),
            np.zeros(n, np.int64),
            np.zeros(n, bool),
            np.zeros(n, np.int32),
            np.zeros(n, np.int32),
            np.zeros((n >> maxflow.PAGE_BITS) + 1, np.int64),
            np.zeros(1, np.int64),
        )
        self._edited = np.zeros(self.shape, bool)
        for offset, values in (flow or {}).items():
            start = np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0)
            self._grid(self._net.flow[self._offsets.index(offset)])[...] = start
        self.set_cost(..., cost)
        for offset, weight in weights.items():
            self.set_weights(offset, ..., weight)

    def solve(self) -> np.ndarray:
        """Return the smallest mask of least energy."""
        edited = np.flatnonzero(self._edited) + self._pixels.start
        self._edited[...] = False
        if not maxflow.augment_all(self._net, edited, 0):
            self._edited[...] = True
            self._net.queued[:] = False
            raise ValueError("the infinite costs and weights contradict each other")
        return np.asarray(self._grid(self._net.tree) == maxflow.SOURCE)

    @property
    def energy(self) -> float:
        """The least energy. An infinite cost is a constraint, and adds nothing."""
        net = self._net
        self.solve()
        mask = net.tree == maxflow.SOURCE
        total = net.cost[mask & np.isfinite(net.cost)].sum()
        for shift, forward, backward in zip(net.shifts, net.forward, net.backward, strict=True):
            other = np.roll(mask, -shift)
            total += forward[mask & ~other].sum() + backward[~mask & other].sum()
        return float(total)

    @property
    def flow(self) -> dict[Offset, np.ndarray]:
        """A copy of the flow, by offset."""
        return {o: self._grid(f).copy() for o, f in zip(self._offsets, self._net.flow, strict=True)}

    def set_cost(self, where: Any, values: ArrayLike) -> None:
        """Do `cost[where] = values`."""
        if np.isnan(values).any():
            raise ValueError("cost holds NaN")
        self._grid(self._net.cost)[where] = values
        self._edited[where] = True

    def set_weights(self, offset: Offset, where: Any, values: Weight) -> None:
        """Do `weights[offset][where] = values`."""
        net, k = self._net, self._offsets.index(offset)
        pair = values if isinstance(values, tuple) else (values, values)
        on_grid = self._on_grid(offset)
        for plane, side in zip((net.forward[k], net.backward[k]), pair, strict=True):
            new = self._grid(plane).copy()
            new[where] = side
            new[~on_grid] = 0
            if not (new >= 0).all():
                raise ValueError(f"weights at offset {offset} must be non-negative and not NaN")
            self._grid(plane)[...] = new
        np.clip(net.flow[k], -net.backward[k], net.forward[k], out=net.flow[k])
        self._edited[...] = True

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undo every edit and solve of the `with` block on leaving it."""
        saved = maxflow.Network(*(array.copy() for array in self._net)), self._edited.copy()
        try:
            yield
        finally:
            self._net, self._edited = saved

    def _grid(self, plane: np.ndarray) -> np.ndarray:
        return plane[self._pixels].reshape(self.shape)

    def _on_grid(self, offset: Offset) -> np.ndarray:
        inside = np.zeros(self.shape, bool)
        spans = zip(offset, self.shape, strict=True)
        inside[tuple(slice(max(0, -d), max(0, size - d)) for d, size in spans)] = True
        return inside
