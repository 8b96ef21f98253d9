"""Random grid cut problems, given as to `grid_cut`, and independent answers to them."""

import maxflow
import numpy as np


def random_problem(rng, shape, offsets, directed=False, hard=0.0, smoothing=3):
    """Return small integers, which often tie. About a share `hard` of them are infinite."""

    def draw(low, high):
        values = rng.integers(low, high + 1, shape).astype(float)
        return np.where(rng.random(shape) < hard, np.copysign(np.inf, values), values)

    def weight():
        return (draw(0, smoothing), draw(0, smoothing)) if directed else draw(0, smoothing)

    return draw(-4, 3), {offset: weight() for offset in offsets}


def edge_lists(shape, weights):
    """Return the flat ends p and q, and the forward and backward weights, of every edge."""
    size = int(np.prod(shape))
    starts = np.indices(shape).reshape(len(shape), size).T
    columns = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))]
    for offset, weight in weights.items():
        ends = starts + offset
        p = np.flatnonzero(((ends >= 0) & (ends < shape)).all(axis=1))
        q = np.ravel_multi_index(tuple(ends[p].T), shape) if len(p) else p
        pair = weight if isinstance(weight, tuple) else (weight, weight)
        columns.append((p, q, *(np.broadcast_to(side, shape).ravel()[p] for side in pair)))
    return tuple(np.concatenate(column) for column in zip(*columns, strict=True))


def _energies(masks, cost, weights):
    p, q, forward, backward = edge_lists(np.shape(cost), weights)
    cost = np.ravel(cost).astype(float)
    unary = np.where(
        masks, np.where(cost == -np.inf, 0, cost), np.where(cost == -np.inf, np.inf, 0)
    )
    cut = np.where(masks[:, p] == masks[:, q], 0, np.where(masks[:, p], forward, backward))
    return unary.sum(axis=1) + cut.sum(axis=1)


def energy_of(mask, cost, weights):
    """Return a mask's energy. A hard constraint adds nothing if it is met, and infinity if not."""
    return float(_energies(np.ravel(mask)[None], cost, weights)[0])


def brute_force_cut(cost, weights):
    """Return the smallest mask of least energy, or None if no mask meets the constraints."""
    size = np.size(cost)
    masks = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool)
    energies = _energies(masks, cost, weights)
    if energies.min() == np.inf:
        return None
    # Minimisers are closed under intersection, so the first in binary order is the smallest.
    return masks[energies.argmin()].reshape(np.shape(cost))


def pymaxflow_cut(cost, weights):
    """Return what `brute_force_cut` would, for larger grids that are not empty."""
    p, q, *capacities = edge_lists(np.shape(cost), weights)
    arrays = [np.ravel(cost).astype(float), *capacities]
    hard = 1 + 2 * sum(np.abs(array[np.isfinite(array)]).sum() for array in arrays)
    finite_cost, forward, backward = (np.clip(array, -hard, hard) for array in arrays)
    graph = maxflow.GraphFloat()
    nodes = graph.add_nodes(len(finite_cost))
    # The object is the sink's side, because PyMaxflow leaves undecided nodes with the source.
    graph.add_edges(p, q, backward, forward)
    graph.add_grid_tedges(nodes, np.maximum(finite_cost, 0), np.maximum(-finite_cost, 0))
    graph.maxflow()
    mask = graph.get_grid_segments(nodes).reshape(np.shape(cost))
    return mask if energy_of(mask, cost, weights) < np.inf else None
