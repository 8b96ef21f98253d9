"""The bounded cut's claim, against PyMaxflow in float64."""

import numpy as np
import pytest

from structlearn.inference.bounded import BoundedCut
from structlearn.inference.lattice import Lattice, neighbour_offsets
from tests.inference.oracles import energy_of, pymaxflow_cut

GRIDS = [
    ((23, 37), neighbour_offsets(2, 4)),
    ((30, 16), neighbour_offsets(2, 8)),
    ((40, 1), neighbour_offsets(2, 8)),
    ((1, 1), neighbour_offsets(2, 4)),
    ((200,), ((1,), (17,))),
    ((7, 9, 11), neighbour_offsets(3, 26)),
    ((20, 20), ((0, -1), (-2, 3))),
]


def draw(rng, lattice, directed, size=1.0):
    cost = size * rng.normal(size=lattice.shape)
    cost[rng.random(lattice.shape) < 0.02] *= np.inf
    sides = size * rng.random((2, len(lattice.offsets), lattice.length)) * lattice.has_edge()
    return cost, sides[0], sides[int(directed)]


def solve_and_check(cut, cost, forward, backward, gap):
    lattice = cut.lattice
    singles = lattice.pad(cost, np.float32), forward.astype(np.float32), backward.astype(np.float32)
    labels, found = cut.solve(*singles, gap)
    ahead, behind = lattice.by_offset(forward), lattice.by_offset(backward)
    weights = {offset: (ahead[offset], behind[offset]) for offset in lattice.offsets}
    least = energy_of(pymaxflow_cut(cost, weights), cost, weights)
    assert energy_of(lattice.view(labels) > 0, cost, weights) <= least + found
    return found


@pytest.mark.parametrize(("shape", "offsets"), GRIDS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("size", [1e-9, 1.0, 1e9])
def test_the_gap_is_true_and_within_the_request_cold_and_warm(shape, offsets, directed, size):
    rng, lattice = np.random.default_rng(0), Lattice(shape, offsets)
    cut = BoundedCut(lattice)
    for share in (0.1, 1e-3, 0.02, 1e-3):
        gap = share * size * lattice.size
        assert solve_and_check(cut, *draw(rng, lattice, directed, size), gap) <= gap


@pytest.mark.parametrize("seed", range(5))
def test_labels_that_cut_an_infinite_edge_are_never_certified(seed):
    rng, lattice = np.random.default_rng(seed), Lattice((20, 20), neighbour_offsets(2, 4))
    _, forward, backward = draw(rng, lattice, directed=True)
    forward[0, lattice.has_edge()[0]] = np.inf
    solve_and_check(BoundedCut(lattice), rng.normal(size=lattice.shape), forward, backward, 1.0)


def test_what_float32_cannot_see_is_in_the_gap():
    """Two tied pixels whose costs cancel only after rounding."""
    lattice = Lattice((2,), ((1,),))
    tie = 1e7 * lattice.has_edge()
    found = solve_and_check(BoundedCut(lattice), np.array([1e6, -1e6 - 0.02]), tie, tie, 1e-3)
    assert found >= 0.02
