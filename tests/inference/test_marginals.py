import numpy as np
import pytest
from scipy import ndimage

from structlearn import InputError
from structlearn.inference import GridGraph
from structlearn.inference.marginals import flip_cost, join, least_certain
from tests import tiny

SHAPE = (3, 4)
MASKS = tiny.all_labellings(SHAPE).astype(bool)


def random_graph(seed):
    """Return a graph with two clamps, and the energy of every mask."""
    rng = np.random.default_rng(seed)
    cost, across, down = rng.normal(size=SHAPE), *rng.exponential(0.4, (2, *SHAPE))
    cost[0, 0] = cost[1, 2] = 0
    energies = (MASKS * cost).sum(axis=(1, 2))
    energies += (np.diff(MASKS, axis=2) * across[:, :-1]).sum(axis=(1, 2))
    energies += (np.diff(MASKS, axis=1) * down[:-1]).sum(axis=(1, 2))
    energies[~MASKS[:, 0, 0] | MASKS[:, 1, 2]] = np.inf
    cost[0, 0], cost[1, 2] = -np.inf, np.inf
    return GridGraph(cost, {(0, 1): across, (1, 0): down}), energies


@pytest.mark.parametrize("seed", range(20))
def test_min_marginals_match_brute_force(seed):
    graph, energies = random_graph(seed)
    sides = [np.where(label == MASKS, energies[:, None, None], np.inf).min(0) for label in (0, 1)]
    expected = np.abs(sides[0] - sides[1])
    np.testing.assert_allclose([flip_cost(graph, p) for p in np.ndindex(SHAPE)], expected.ravel())
    allowed = np.random.default_rng(seed).random(SHAPE) < 0.8
    assert expected.flat[least_certain(graph, allowed)] == pytest.approx(expected[allowed].min())
    assert least_certain(graph, np.isinf(expected)) is None


def test_joining_connects_and_is_mostly_optimal():
    connected = np.array([0 < (r := ndimage.label(m)[0])[0, 0] == r[2, 3] for m in MASKS])
    source, excesses = np.arange(12).reshape(SHAPE) == 0, []
    for seed in range(20):
        graph, energies = random_graph(seed)
        (index,) = np.flatnonzero((join(graph, source, (2, 3)) == MASKS).all(axis=(1, 2)))
        assert connected[index]
        excesses.append(energies[index] - energies[connected].min())
    assert np.mean(np.array(excesses) < 1e-9) >= 0.8  # the problem is NP-hard
    graph.set_cost(np.s_[:, 2], np.inf)
    with pytest.raises(InputError, match="background strokes separate"):
        join(graph, source, (2, 3))
