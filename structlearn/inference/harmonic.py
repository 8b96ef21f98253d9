"""Harmonic interpolation on a weighted grid: the linear system of the random walker.

Conjugate gradients, preconditioned by an approximate Cholesky factor after Kyng and Sachdeva: each
clique that elimination would create is replaced by a sampled tree. Time and memory are about linear
in the pixels, however uneven the weights are. The sampling has a fixed seed.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from structlearn.inference.lattice import Lattice
from structlearn.jit import kernel
from structlearn.labels import Floats

Indices = NDArray[np.uint32]
# Pivots, then the columns below them: where each starts, its rows and its shares of the pivot.
Factor = tuple[Floats, Indices, Indices, NDArray[np.float32]]

_MAX_STEPS = 500


def interpolate(
    lattice: Lattice, weights: Floats, fixed: NDArray[np.bool_], values: Floats, accuracy: float
) -> Floats:
    """Return `values` where they are fixed, and elsewhere the weighted mean of the neighbours.

    `weights` has a row per offset: positive on the grid and 0 off it. Some value must be fixed.
    """
    is_fixed, solution = lattice.pad(fixed, bool), lattice.pad(np.where(fixed, values, 0), float)
    order = _fine_to_coarse(lattice)
    free = order[~is_fixed[order]]
    # All fixed pixels are one last node, the ground.
    nodes = np.full(lattice.length, len(free), np.uint32)
    nodes[free] = np.arange(len(free))
    low, high, conductances, load = _edges(weights, lattice.shifts, nodes, len(free), solution)
    factor = _factor(low, high, conductances, len(free))
    solution[free] = _conjugate_gradients(low, high, conductances, factor, load, accuracy)[:-1]
    return lattice.view(solution)


@lru_cache(maxsize=4)
def _fine_to_coarse(lattice: Lattice) -> NDArray[np.int32]:
    """Order the cells as a chequerboard, then the rest likewise, to keep cliques small."""
    axes = np.indices(lattice.shape, np.int32, sparse=True)
    ranks = np.zeros(lattice.shape, np.uint8)
    for level in range(max(lattice.shape).bit_length()):
        on_level = sum(axis % 2**level for axis in axes) == 0
        parity = np.asarray(sum(axis >> level for axis in axes) % 2)
        ranks[on_level] = (2 * level + 1 - parity)[on_level]
    return (lattice.margin + np.argsort(ranks, axis=None, kind="stable")).astype(np.int32)


@kernel
def _edges(
    weights: Floats, shifts: tuple[int, ...], nodes: Indices, ground: int, values: Floats
) -> tuple[Indices, Indices, Floats, Floats]:
    """Return each edge's earlier and later node and weight, and the fixed values' pull."""
    low, high = np.empty(weights.size, np.uint32), np.empty(weights.size, np.uint32)
    conductances, load, count = np.empty(weights.size), np.zeros(ground + 1), 0
    for p in range(weights.shape[1]):
        for d in range(len(shifts)):
            q, weight = p + shifts[d], weights[d, p]
            if weight > 0 and nodes[p] != nodes[q]:
                low[count], high[count] = min(nodes[p], nodes[q]), max(nodes[p], nodes[q])
                conductances[count] = weight
                load[low[count]] += weight * (values[p] + values[q])
                count += 1
    return low[:count], high[:count], conductances[:count], load


@kernel
def _factor(low: Indices, high: Indices, conductances: Floats, ground: int) -> Factor:
    # An edge waits in a list of its earlier node. New edges reuse the places of those they replace.
    ends, weights = high.copy(), conductances.copy()
    first, following = np.full(ground + 1, -1, np.int32), np.empty(len(low), np.int32)
    for edge in range(len(low)):
        following[edge], first[low[edge]] = first[low[edge]], edge
    pivots, starts = np.empty(ground), np.zeros(ground + 1, np.uint32)
    rows, shares = np.empty(4 * len(low) + 1, np.uint32), np.empty(4 * len(low) + 1, np.float32)
    summed, places = np.zeros(ground + 1), np.empty(ground + 1, np.int32)
    around, totals = np.empty(ground + 1, np.uint32), np.empty(ground + 2)
    draw = 0.5
    for node in range(ground):
        degree, edge = 0, first[node]
        while edge >= 0:
            if summed[ends[edge]] == 0:
                around[degree], places[degree] = ends[edge], edge
                degree += 1
            summed[ends[edge]] += weights[edge]
            edge = following[edge]
        for i in range(1, degree):
            j, other = i, around[i]
            while j and summed[around[j - 1]] > summed[other]:
                around[j] = around[j - 1]
                j -= 1
            around[j] = other
        totals[degree] = 0
        for i in range(degree - 1, -1, -1):
            totals[i] = totals[i + 1] + summed[around[i]]
        pivots[node], start = totals[0], np.intp(starts[node])
        starts[node + 1] = start + degree
        if start + degree > len(rows):
            rows, shares = np.concatenate((rows, rows)), np.concatenate((shares, shares))
        for i in range(degree):
            share = summed[around[i]] / totals[0]
            rows[start + i], shares[start + i], summed[around[i]] = around[i], share, 0
            if i + 1 < degree:
                # Join it to one heavier neighbour, chosen in proportion to the weights.
                draw = (draw + 0.6180339887498949) % 1
                j = i + 1
                while totals[j + 1] > draw * totals[i + 1]:
                    j += 1
                edge, earlier = places[i], min(around[i], around[j])
                ends[edge], weights[edge] = max(around[i], around[j]), share * totals[i + 1]
                following[edge], first[earlier] = first[earlier], edge
    return pivots, starts, rows, shares


@kernel
def _precondition(factor: Factor, residual: Floats, out: Floats) -> None:
    pivots, starts, rows, shares = factor
    out[:] = residual
    for node in range(len(pivots)):
        value = out[node]
        for i in range(starts[node], starts[node + 1]):
            out[rows[np.uintp(i)]] += shares[np.uintp(i)] * value
    out[-1] = 0
    for node in range(len(pivots) - 1, -1, -1):
        value = out[np.uintp(node)] / pivots[np.uintp(node)]
        for i in range(starts[node], starts[node + 1]):
            value += shares[np.uintp(i)] * out[rows[np.uintp(i)]]
        out[np.uintp(node)] = value


@kernel
def _conjugate_gradients(
    low: Indices, high: Indices, conductances: Floats, factor: Factor, load: Floats, accuracy: float
) -> Floats:
    """Stop when the preconditioned residual, an estimate of the error, is small at every node."""
    solution, direction, pushed = np.zeros_like(load), np.zeros_like(load), np.zeros_like(load)
    residual, error, last_size = load.copy(), np.empty_like(load), 1.0
    for _ in range(_MAX_STEPS):
        _precondition(factor, residual, error)
        size, largest = float(residual @ error), 0.0
        for node in range(len(load)):
            direction[node] = error[node] + size / last_size * direction[node]
            pushed[node], largest = 0, max(largest, abs(error[node]))
        if largest <= accuracy:
            break
        for edge in range(len(low)):
            current = conductances[edge] * (direction[low[edge]] - direction[high[edge]])
            pushed[low[edge]] += current
            pushed[high[edge]] -= current
        step, last_size = size / (direction @ pushed), size
        for node in range(len(load)):
            solution[node] += step * direction[node]
            residual[node] -= step * pushed[node]
    return solution
