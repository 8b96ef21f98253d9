"""What it costs to overrule a cut, found by trials on its graph."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError
from structlearn.inference.grid import GridGraph, Mask
from structlearn.inference.lattice import neighbour_offsets

Indices = NDArray[np.intp]


def flip_cost(graph: GridGraph, pixel: tuple[Any, ...]) -> float:
    """Return the difference of a pixel's two min-marginals: the rise in energy if it must flip."""
    cost, least, is_object = graph.cost[pixel], graph.energy, graph.solve()[pixel]
    if np.isinf(cost):
        return np.inf
    with graph.trial():
        graph.set_cost(pixel, np.inf if is_object else -np.inf)
        return graph.energy + (0 if is_object else cost) - least


def least_certain(graph: GridGraph, allowed: Mask) -> int | None:
    """Return the flat index of an allowed pixel of least `flip_cost`, if any can flip.

    A pixel that a push would flip also flips when others of its label get the same push. So one
    trial with the least cost so far rules out most of a group.
    """
    mask, cost = graph.solve(), graph.cost.copy()
    free, least, best = allowed & np.isfinite(cost), np.inf, None
    groups = [np.flatnonzero(free & mask), np.flatnonzero(free & ~mask)]
    while groups:
        group = groups.pop()
        if best is not None and len(group):
            where = np.unravel_index(group, mask.shape)
            with graph.trial():
                graph.set_cost(where, cost[where] + np.where(mask[where], least, -least))
                group = group[graph.solve()[where] != mask[where]]
        if len(group):
            middle = len(group) // 2
            found = flip_cost(graph, np.unravel_index(group[middle], mask.shape))
            if found < least:
                least, best = found, int(group[middle])
            rest = np.delete(group, middle)
            groups += rest[::2], rest[1::2]
    return best


def join(graph: GridGraph, source: Mask, pixel: tuple[int, ...]) -> Mask:
    """Return a mask of low energy in which a pixel is connected to the source's pixels.

    This is DijkstraGC (Vicente, Kolmogorov and Rother 2008). Paths grow from the pixel as in
    Dijkstra's search, and each costs the least energy with its pixels forced to be object.
    """
    from scipy.ndimage import label

    shape, cost = graph.shape, graph.cost.copy()
    graph.solve()
    steps = np.array(neighbour_offsets(len(shape), 2 * len(shape)))
    parents: dict[tuple[int, ...], tuple[int, ...] | None] = {pixel: None}

    def forcing(end: tuple[int, ...]) -> tuple[float, Mask]:
        path = [end]
        while (parent := parents[path[-1]]) is not None:
            path.append(parent)
        where = tuple(np.transpose(path))
        with graph.trial():
            graph.set_cost(where, -np.inf)
            return graph.energy + np.nan_to_num(cost[where], neginf=0).sum(), graph.solve()

    # A path's cost is at least its parent's, so it is found only when that bound is the least.
    queue = [(-np.inf, 0, pixel, False)] if cost[pixel] < np.inf else []
    while queue:
        _, depth, end, is_exact = heapq.heappop(queue)
        energy, mask = forcing(end)
        if not is_exact:
            heapq.heappush(queue, (energy, depth, end, True))
            continue
        regions = label(mask)[0]
        region = regions == regions[pixel]
        if (region & source).any():
            return mask
        for neighbour in map(tuple, (end + np.r_[steps, -steps]).tolist()):
            on_grid = all(0 <= i < n for i, n in zip(neighbour, shape, strict=True))
            if on_grid and neighbour not in parents and cost[neighbour] < np.inf:
                parents[neighbour] = end
                heapq.heappush(queue, (energy, depth + 1, neighbour, False))
    raise InputError(f"background strokes separate pixel {pixel} from the object's strokes")
