"""A grid's features in memory, and the two sums over them that learning repeats.

Features are rounded to float32 once and held as `(row, run, column, 16)`: one row for pixels, or
one per offset for edges, and runs of 16 cells. Both sums then read memory in order and skip what
they do not need. They accumulate in float64.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.jit import inlined, kernel
from structlearn.labels import Floats
from structlearn.simd import LANES, any_of, doubles, load, store, stream, total, where

Tiles = NDArray[np.float32]
Cells = NDArray[np.int8]
# Fixed and stateful pixel features, then fixed and stateful edge features.
Blocks = tuple[Tiles, Tiles, Tiles, Tiles]
# The blocks, the weight of each of their columns, and the lattice's shifts and margin.
Layout = tuple[Blocks, NDArray[np.intp], tuple[int, ...], int]

_GOLDEN_RATIO = (1 + 5**0.5) / 2


@kernel
def pack(
    values: NDArray[Any], present: NDArray[np.bool_], factors: Floats, tiles: Tiles, column: int
) -> None:
    """Store one line of values in each cell that is present, times its row's factor."""
    line = np.uintp(0)
    for row in range(len(present)):
        factor = factors[row]
        for run in range(tiles.shape[1]):
            for lane in range(LANES):
                if present[row, run * LANES + lane]:
                    for j in range(values.shape[1]):
                        tiles[row, run, np.uintp(column + j), lane] = factor * values[line, j]
                    line += np.uintp(1)


@kernel
def summarise(tiles: Tiles) -> tuple[Floats, Floats]:
    """Return each column's sum of squares, and the sum of its negative values."""
    sums = np.zeros((2, tiles.shape[2], LANES))
    for row in range(tiles.shape[0]):
        for run in range(tiles.shape[1]):
            for j in range(tiles.shape[2]):
                values = doubles(load(tiles, (row, run, j, 0)))
                store(sums, (0, j, 0), load(sums, (0, j, 0)) + values * values)
                store(sums, (1, j, 0), load(sums, (1, j, 0)) + min(values, 0))
    return sums[0].sum(axis=1), sums[1].sum(axis=1)


@kernel
def weigh(
    layout: Layout, w: Floats, object_loss: NDArray[np.float32], clamps: Cells, terms: NDArray[Any]
) -> None:
    """Fill `terms` with each pixel's cost, and then a row of capacities for each offset.

    Edges between clamped pixels cannot change a cut, so whole runs of them get no capacity.
    """
    blocks, order, shifts, margin = layout
    weights = w[order]
    fixed, stateful = blocks[0], blocks[1]
    for run in range(fixed.shape[1]):
        p = run * LANES
        evidence, clamp = doubles(load(object_loss, (p,))), load(clamps, (p,))
        if any_of(clamp < 0):
            evidence += _dot(fixed, stateful, 0, run, weights, 0)
        cost = where(clamp == 0, np.inf, where(clamp > 0, -np.inf, 0 - evidence))
        store(terms, (0, p), cost)
    first = fixed.shape[2] + stateful.shape[2]
    fixed, stateful = blocks[2], blocks[3]
    for row in range(fixed.shape[0]):
        for run in range(fixed.shape[1]):
            p, capacity = run * LANES, doubles(0)
            inside = margin <= p < len(clamps) - margin
            if inside and any_of(min(load(clamps, (p,)), load(clamps, (p + shifts[row],))) < 0):
                capacity = _dot(fixed, stateful, row, run, weights, first)
            store(terms, (1 + row, p), capacity)


@inlined
def _dot(fixed: Tiles, stateful: Tiles, row: int, run: int, weights: Floats, first: int) -> Any:
    result = doubles(0)
    for j in range(fixed.shape[2]):
        result += doubles(stream(fixed, (row, run, j, 0))) * weights[np.uintp(first + j)]
    first += fixed.shape[2]
    for j in range(stateful.shape[2]):
        result += doubles(stream(stateful, (row, run, j, 0))) * weights[np.uintp(first + j)]
    return result


@kernel
def relabel(layout: Layout, labels: Cells, wanted: Cells, features: Floats) -> None:
    """Give `labels` the values of `wanted` that are not -1, and move their joint feature along.

    Only the features of runs with a flipped pixel or edge are read.
    """
    blocks, order, shifts, margin = layout
    start, stop = len(labels), 0
    for p in range(margin, len(labels) - margin, LANES):
        old, new = _old_and_new(labels, wanted, p)
        if any_of(old != new):
            start, stop = min(start, p), p + LANES
    if not stop:
        return
    start = max(start - margin, margin)
    sums = np.zeros((len(order), LANES))
    fixed_pixels, stateful_pixels, fixed_edges, stateful_edges = blocks
    first_edge = fixed_pixels.shape[2] + stateful_pixels.shape[2]
    for p in range(start, stop, LANES):
        old, new = _old_and_new(labels, wanted, p)
        if any_of(old != new):
            change = doubles(old) - doubles(new)
            _add(fixed_pixels, stateful_pixels, 0, p // LANES, change, sums, 0)
        for d in range(len(shifts)):
            old_ahead, new_ahead = _old_and_new(labels, wanted, p + shifts[d])
            was_cut, is_cut = old != old_ahead, new != new_ahead
            if any_of(was_cut != is_cut):
                change = doubles(is_cut) - doubles(was_cut)
                _add(fixed_edges, stateful_edges, d, p // LANES, change, sums, first_edge)
        store(labels, (p,), new)
    for j in range(len(order)):
        features[order[j]] += total(load(sums, (j, 0)))


@inlined
def _old_and_new(labels: Cells, wanted: Cells, p: int) -> tuple[Any, Any]:
    old, new = load(labels, (p,)), load(wanted, (p,))
    return old, where(new < 0, old, new)


@inlined
def _add(
    fixed: Tiles, stateful: Tiles, row: int, run: int, change: Any, sums: Floats, first: int
) -> None:
    for j in range(fixed.shape[2]):
        term = change * load(fixed, (row, run, j, 0))
        store(sums, (first + j, 0), load(sums, (first + j, 0)) + term)
    first += fixed.shape[2]
    for j in range(stateful.shape[2]):
        term = change * load(stateful, (row, run, j, 0))
        store(sums, (first + j, 0), load(sums, (first + j, 0)) + term)


@kernel
def repair(
    layout: Layout,
    labellings: Cells,
    clamps: Cells,
    object_loss: NDArray[np.float32],
    features: Floats,
    losses: Floats,
) -> None:
    """Make each row of `labellings` obey the clamps, and mend its joint feature and loss."""
    for row in range(len(labellings)):
        relabel(layout, labellings[row], clamps, features[row])
        losses[row] = loss_of(labellings[row], object_loss)


@kernel
def loss_of(labels: Cells, object_loss: NDArray[np.float32]) -> float:
    """`object_loss` is positive on the background and negative on the object."""
    result = doubles(0)
    for p in range(0, len(labels), LANES):
        signed = load(object_loss, (p,))
        result += max(where(load(labels, (p,)) > 0, signed, 0 - signed), 0)
    return total(result)


@kernel
def sample(blocks: Blocks, order: NDArray[np.intp], pixels: Floats, edges: Floats) -> None:
    """Fill rows with scattered cells' features, scaled so that their squares sum as all would."""
    first = 0
    for index, block in enumerate(blocks):
        out = pixels if index < 2 else edges
        n_rows, n_runs, width, _ = block.shape
        n_cells = n_rows * n_runs * LANES
        factor = np.sqrt(n_cells / len(out))
        for i in range(len(out)):
            run, lane = divmod(int((i + 1) * _GOLDEN_RATIO % 1 * n_cells), LANES)
            for j in range(width):
                out[i, order[first + j]] = factor * block[run // n_runs, run % n_runs, j, lane]
        first += width
