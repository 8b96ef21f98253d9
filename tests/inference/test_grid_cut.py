import itertools

import numpy as np
import pytest

from structlearn.inference import GridGraph, grid_cut
from tests.inference.oracles import brute_force_cut, energy_of, pymaxflow_cut


def test_quick():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        shape = (3, 4) if seed % 2 else (17, 13)
        oracle = brute_force_cut if seed % 2 else pymaxflow_cut
        cost = rng.integers(-6, 7, shape).astype(float)
        w = {o: tuple(rng.integers(0, 4, (2, *shape))) for o in [(0, 1), (1, 0), (-1, 1), (0, -1), (5, 0)]}
        g = GridGraph(cost, w, {o: rng.integers(-5, 5, shape) for o in w})
        assert (grid_cut(cost, w) == oracle(cost, w)).all()
        for _ in range(5):
            m = g.solve()
            assert (m == oracle(cost, w)).all()
            assert g.energy == energy_of(m, cost, w)
            where = rng.random(shape) < 0.1
            cost[where] = rng.choice([-np.inf, np.inf, 0, 3, -3], where.sum())
            g.set_cost(where, cost[where])
            if seed % 3 == 0:
                w[1, 0][0][where] = w[1, 0][1][where] = 1
                g.set_weights((1, 0), where, 1)
