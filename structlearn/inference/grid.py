"""Exact minimum cuts on grids of any dimension."""

import math
import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn.errors import InputError
from structlearn.inference import checks, maxflow
from structlearn.inference.checks import Weight
from structlearn.inference.diffusion import start_flow
from structlearn.inference.lattice import Lattice, Offset
from structlearn.inference.maxflow import COST, FLOW, STALE, UNREACHED, Doubles, Integers
from structlearn.jit import kernel
from structlearn.simd import LANES, any_of, doubles, load, total, where

Mask = NDArray[np.bool_]


def grid_cut(cost: ArrayLike, weights: Mapping[Any, Weight]) -> Mask:
    """Return the boolean mask of least energy, the smallest if several tie.

    Args:
        cost: Label 1's cost minus label 0's, in any number of dimensions.
        weights: Maps an offset such as `(1, -1)` to a number, or to an array shaped like `cost`,
            whose entry at p is paid when p and p + offset differ. Entries that point off the
            grid are ignored. Of a `(forward, backward)` tuple, forward is paid when p is 1 and
            p + offset is 0, and backward in the opposite case.

    Infinite costs and weights are hard constraints; a `ValueError` tells if they contradict.
    """
    return GridGraph(cost, weights).solve()


class GridGraph:
    """The problem of `grid_cut`, which can be edited, solved again and rolled back.

    `flow` maps some or all offsets to a flow to start from, such as a similar graph's. It is
    clipped to the weights, and changes only the time that the first solve takes.
    """

    def __init__(
        self,
        cost: ArrayLike,
        weights: Mapping[Any, Weight],
        flow: Mapping[Any, ArrayLike] | None = None,
    ) -> None:
        cost = checks.real(cost, "cost")
        if not isinstance(weights, Mapping):
            raise InputError(f"weights must map offsets to arrays, got {type(weights).__name__}")
        self.shape = cost.shape
        self.offsets = tuple([checks.offset_of(offset, cost.ndim) for offset in weights])
        self._directed = any(isinstance(weight, tuple) for weight in weights.values())
        self._layout = layout = _layout(self.shape, self.offsets)
        lattice, n_offsets = layout.lattice, len(layout.shifts)

        planes = lattice.zeros(FLOW + (2 + self._directed) * n_offsets, dtype=np.float64)
        grids = self._grids(planes)
        grids[COST] = cost
        for k, (offset, weight) in enumerate(weights.items()):
            for row, side in zip(self._weight_rows(k), checks.sides(weight), strict=False):
                values = checks.like_cost(side, "weights", offset, self.shape)
                grids[row][layout.boxes[k]] = values[layout.boxes[k]] if values.ndim else values
        self._total, whole, unit = _survey(planes, FLOW + n_offsets)
        if not self._total <= checks.LARGEST_TOTAL:
            checks.refuse_nan(cost)
            for k, offset in enumerate(self.offsets):
                checks.refuse_negative(planes[self._weight_rows(k), :], offset)
            checks.refuse_overflow(self._total)

        rough = lattice.zeros(n_offsets)
        for offset, given in (flow or {}).items():
            values = checks.like_cost(given, "flow", offset, self.shape)
            with np.errstate(over="ignore", invalid="ignore"):
                np.divide(values, np.float64(unit), out=self._grids(rough)[self._row(offset), ...])
        quantum, largest = _digits_for_flow(unit, self._total, whole, rough.size)
        start_flow(planes, layout.shifts, lattice.margin, rough, unit, quantum, largest)
        del rough  # before the forest takes its room
        depth, parent = np.empty(lattice.length, np.int32), np.empty(lattice.length, np.int16)
        marks = np.zeros(lattice.length, np.int8)
        maxflow.plant_roots(planes, layout.shifts, lattice.margin, depth, parent, marks)
        self._state = _State(planes, depth, parent, marks)
        self._written = np.zeros(lattice.length // LANES, bool)
        self._checkpoints: list[_Checkpoint] = []
        self._open_trials = 0

    def solve(self) -> Mask:
        """Return the smallest mask of least energy, working only where edits call for it."""
        self._complete_flow()
        return np.asarray(self._layout.lattice.view(self._state.depth) != UNREACHED)

    @property
    def energy(self) -> float:
        """The least energy. An infinite cost is a constraint, and adds nothing."""
        self._complete_flow()
        planes, depth, _, _ = self._state
        return _energy(planes, depth, self._layout.shifts, self._layout.lattice.margin)

    @property
    def cost(self) -> Doubles:
        """A read-only view of the costs."""
        view = self._grids(self._state.planes)[COST, ...]
        view.flags.writeable = False
        return view

    @property
    def flow(self) -> dict[Offset, Doubles]:
        """A copy of the flow from each p to p + offset, which is maximal after a solve."""
        rows = self._grids(self._state.planes)[FLOW : FLOW + len(self.offsets)]
        return dict(zip(self.offsets, rows.copy(), strict=True))

    def set_cost(self, where: Any, values: ArrayLike) -> None:
        """Do `cost[where] = values`, for a boolean mask or any other numpy index."""
        cells = self._cell_grid[where]
        values = checks.spread_over(cells, values, "cost")
        checks.refuse_nan(values)
        self._add_to_total(values)
        self._state.planes[COST, cells] = values
        self._mark_edited(cells)

    def set_weights(self, offset: Offset, where: Any, values: Weight) -> None:
        """Do `weights[offset][where] = values`, which may be a `(forward, backward)` tuple."""
        k, cells = self._row(offset), self._cell_grid[where]
        on_grid = np.zeros(self.shape, bool)
        on_grid[self._layout.boxes[k]] = True
        kept = on_grid[where]
        pair = np.array(
            [checks.spread_over(cells, side, "weights")[kept] for side in checks.sides(values)]
        )
        checks.refuse_negative(pair, offset)
        self._add_to_total(pair)
        if isinstance(values, tuple) and not self._directed:
            self._make_directed()
        planes, cells, rows = self._state.planes, cells[kept], self._weight_rows(k)
        for row, side in zip(rows, pair, strict=False):
            planes[row, cells] = side
        most, least = planes[rows[0], cells], -planes[rows[-1], cells]
        planes[FLOW + k, cells] = np.clip(planes[FLOW + k, cells], least, most)
        self._mark_edited(cells)
        self._mark_edited(cells + self._layout.shifts[k])

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undo the edits and solves of a `with` block on leaving it. Trials can be nested.

        The first trial copies the graph, and later ones only what has changed. Solve before
        entering, or each trial repeats that work.
        """
        if self._open_trials == len(self._checkpoints):
            self._checkpoints.append(_Checkpoint(self._state.copy(), np.zeros_like(self._written)))
        level, total_before = self._open_trials, self._total
        self._synchronise(self._checkpoints[level], restore=False)
        self._open_trials += 1
        try:
            yield
        finally:
            self._open_trials, self._total = level, total_before
            self._synchronise(self._checkpoints[level], restore=True)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_checkpoints": [], "_open_trials": 0}
        state.pop("_cell_grid", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # joblib hands large arrays to its workers read-only.
        self._state, self._written = self._state.copy(), np.array(self._written)

    def _complete_flow(self) -> None:
        planes, depth, parent, marks = self._state
        arcs = self._layout.arcs[self._directed]
        if not maxflow.complete_flow(planes, arcs, depth, parent, marks, self._written):
            # The flow is still valid, so an edit can mend the problem; the forest is not.
            self._mark_edited(self._cell_grid)
            raise InputError(
                "the hard constraints contradict each other: infinite weights tie a pixel of "
                "cost -inf to one of cost +inf"
            )

    def _synchronise(self, checkpoint: "_Checkpoint", restore: bool) -> None:
        """Make a checkpoint and the graph equal, by copying the runs of cells that may differ."""
        if restore:
            self._written |= checkpoint.differs
        for other in self._checkpoints:
            other.differs[:] |= self._written
        runs = np.flatnonzero(checkpoint.differs)
        for live, saved in zip(self._state, checkpoint.state, strict=True):
            source, target = (saved, live) if restore else (live, saved)
            by_run = (-1, len(self._written), LANES)
            target.reshape(by_run)[:, runs] = source.reshape(by_run)[:, runs]
        self._written[:] = checkpoint.differs[:] = False

    def _make_directed(self) -> None:
        def doubled(state: _State) -> _State:
            weights = state.planes[-len(self._layout.shifts) :]
            return state._replace(planes=np.concatenate([state.planes, weights]))

        self._directed, self._state = True, doubled(self._state)
        self._checkpoints = [old._replace(state=doubled(old.state)) for old in self._checkpoints]

    def _mark_edited(self, cells: Integers) -> None:
        self._state.marks[cells] = STALE
        self._written[cells // LANES] = True

    def _add_to_total(self, values: Doubles) -> None:
        with np.errstate(over="ignore"):
            new_total = self._total + float(np.abs(values[np.isfinite(values)]).sum())
        checks.refuse_overflow(new_total)
        self._total = new_total

    @cached_property
    def _cell_grid(self) -> Integers:
        return self._layout.lattice.view(np.arange(self._layout.lattice.length))

    def _grids(self, rows: NDArray[Any]) -> NDArray[Any]:
        margin, size = self._layout.lattice.margin, self._layout.lattice.size
        return rows[:, margin : margin + size].reshape(len(rows), *self.shape)

    def _row(self, offset: Offset) -> int:
        offset = checks.offset_of(offset, len(self.shape))
        if offset not in self.offsets:
            raise InputError(f"the offset must be one of {list(self.offsets)}, got {offset!r}")
        return self.offsets.index(offset)

    def _weight_rows(self, k: int) -> range:
        """Return the rows of an offset's forward and backward weights, or the one row of both."""
        n_offsets = len(self._layout.shifts)
        return range(FLOW + n_offsets + k, FLOW + (2 + self._directed) * n_offsets, n_offsets)


class _State(NamedTuple):
    planes: NDArray[Any]
    depth: NDArray[Any]
    parent: NDArray[Any]
    marks: NDArray[Any]

    def copy(self) -> "_State":
        return _State(*map(np.array, self))


class _Checkpoint(NamedTuple):
    state: _State
    differs: Mask  # by run of cells, whether the graph may have left this state


class _Layout(NamedTuple):
    lattice: Lattice
    shifts: Integers
    boxes: list[tuple[slice, ...]]  # by offset, the pixels whose neighbour is on the grid
    arcs: list[NDArray[np.uint64]]  # for undirected and for directed weights


@lru_cache(maxsize=64)
def _layout(shape: tuple[int, ...], offsets: tuple[Offset, ...]) -> _Layout:
    if math.prod(shape) >= 2**29 or len(offsets) >= 2**14:
        raise InputError(
            f"a grid must have under 2**29 pixels and 2**14 offsets, got shape {shape} and "
            f"{len(offsets)} offsets"
        )
    boxes = [
        tuple(slice(max(0, -d), max(0, n - d)) for d, n in zip(offset, shape, strict=True))
        for offset in offsets
    ]
    # An offset that joins no pixels keeps its row of zeros, but must not widen the margin.
    nowhere = (0,) * len(shape)
    steps = [o if all(map(operator.lt, map(abs, o), shape)) else nowhere for o in offsets]
    lattice = Lattice(shape, tuple(steps or [nowhere]))
    arcs = [maxflow.arc_table(lattice.shifts, lattice.length, both) for both in (False, True)]
    return _Layout(lattice, np.array(lattice.shifts, np.int64), boxes, arcs)


def _digits_for_flow(unit: float, size: float, whole: bool, n_edges: int) -> tuple[float, float]:
    """Return a start flow's finest step and largest size, in units, to spare the costs' digits."""
    finest, largest = unit * 2.0**-20, min(unit * 2.0**16, size)
    if whole and size < 2.0**51:
        # Integers must stay exact, so any sum of them and of flows has to fit in 53 bits.
        finest = max(finest, 2.0 ** (math.frexp(size)[1] - 51))
        largest = min(largest, 2.0**51 * min(finest, 1) / n_edges)
    return finest / unit, largest / unit


@kernel
def _survey(planes: Doubles, first_weight: int) -> tuple[float, bool, float]:
    """Return the total finite size, whether all are integers, and a typical size as a power of 2.

    The total is NaN if a number is, or if a weight is negative.
    """
    sizes, fractions = doubles(0), doubles(0)
    for row in range(first_weight - 1, len(planes)):
        is_cost = row < first_weight
        for p in range(0, planes.shape[1], LANES):
            value = load(planes, (COST if is_cost else row, p))
            size = max(0 - value, value) if is_cost else where(value < 0, np.nan, value)
            size = where(size == np.inf, 0, size)
            sizes += size
            fractions = where(size + 2.0**52 - 2.0**52 != size, 1, fractions)
    # Huge stand-ins for infinity and the tiny weights of sharp edges are both common.
    exponent = min(_quantile(planes[COST], 0.25), _quantile(planes[first_weight:].ravel(), 0.75))
    return total(sizes), total(fractions) == 0, 2.0 ** max(exponent, -1000)


@kernel
def _quantile(values: Doubles, share: float) -> int:
    """Estimate a quantile of the binary exponents of finite values other than 0; 1000 if none."""
    exponents, count = np.empty(64, np.int64), 0
    for sample in range(len(exponents)):
        # Steps of the golden ratio fall into no pattern of rows or columns.
        value = values[int(sample * 0.618033988749895 % 1 * len(values))]
        if 0 < abs(value) < np.inf:
            exponent, i = math.frexp(value)[1], count
            while i > 0 and exponents[i - 1] > exponent:
                exponents[i] = exponents[i - 1]
                i -= 1
            exponents[i] = exponent
            count += 1
    return exponents[int(share * count)] if count else 1000


@kernel
def _energy(planes: Doubles, depth: maxflow.Depths, shifts: Integers, margin: int) -> float:
    forward, backward = planes[FLOW + len(shifts) :], planes[-len(shifts) :]
    paid = doubles(0)
    for p in range(margin, len(depth) - margin, LANES):
        inside = load(depth, (p,)) < UNREACHED
        if not any_of(inside):
            continue
        cost = load(planes, (COST, p))
        own = where(cost == -np.inf, 0, cost)
        for k in range(len(shifts)):
            q = p - shifts[k]
            along = load(depth, (p + shifts[k],)) == UNREACHED
            against = load(depth, (q,)) == UNREACHED
            if any_of(along) or any_of(against):
                own += where(along, load(forward, (k, p)), 0)
                own += where(against, load(backward, (k, q)), 0)
        paid += where(inside, own, 0)
    return total(paid)
