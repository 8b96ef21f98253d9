import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

from structlearn.inference.harmonic import interpolate
from structlearn.inference.lattice import grid_lattice
from structlearn.inference.paths import Forest

GRIDS = [((9, 13), 4), ((20, 17), 8), ((1, 9), 8), ((7, 1), 8), ((4, 5, 6), 26), ((1, 1), 4)]


def adjacency(lattice, rows):
    p, q = (np.ravel_multi_index(end, lattice.shape) for end in lattice.edge_ends())
    upper = sparse.csr_array((rows[lattice.has_edge()], (p, q)), shape=(lattice.size,) * 2)
    return upper + upper.T


def parents_of(forest):
    """Return each pixel's parent as a flat index, and its own index if it has none."""
    parents = np.arange(forest.lattice.size)
    arcs = forest.lattice.view(forest.arcs).ravel()
    for d, shift in enumerate(forest.lattice.shifts):
        parents += shift * (arcs == 2 * d) - shift * (arcs == 2 * d + 1)
    return parents


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS)
@pytest.mark.parametrize("seed", range(3))
def test_distances_match_scipy_also_when_roots_come_later(shape, connectivity, seed):
    rng, lattice = np.random.default_rng(seed), grid_lattice(shape, connectivity)
    present = lattice.has_edge()
    lengths = np.where(present, rng.exponential(size=present.shape), np.inf).astype(np.float32)
    first, second = rng.random((2, *shape)) < 0.03
    first.flat[0] = True
    forest = Forest.bare(lattice).grown(first, lengths).grown(second, lengths)
    graph, distances = adjacency(lattice, lengths), lattice.view(forest.distances).ravel()
    expected = dijkstra(graph, indices=np.flatnonzero(first | second), min_only=True)
    np.testing.assert_allclose(distances, expected, rtol=1e-5)
    parents = parents_of(forest)
    steps = graph.toarray()[np.arange(lattice.size), parents]
    np.testing.assert_allclose(distances[parents] + steps, distances, rtol=1e-5)

    mask = rng.random(shape) < 0.9
    seen = mask.ravel()
    for _ in range(lattice.size):
        seen = seen & seen[parents]
    np.testing.assert_array_equal(forest.visible(mask).ravel(), seen)


@pytest.mark.parametrize(("shape", "connectivity"), GRIDS[:-1])
@pytest.mark.parametrize("decades", [0, 10])
def test_interpolation_solves_the_laplacian_system(shape, connectivity, decades):
    rng, lattice = np.random.default_rng(0), grid_lattice(shape, connectivity)
    weights = lattice.has_edge() * 10 ** (-decades * rng.random(lattice.has_edge().shape))
    fixed, values = rng.random(shape) < 0.05, rng.random(shape)
    fixed.flat[0] = True
    laplacian, known = sparse.csgraph.laplacian(adjacency(lattice, weights)).tocsr(), fixed.ravel()
    expected = values.copy()
    expected[~fixed] = spsolve(
        laplacian[~known][:, ~known], -laplacian[~known][:, known] @ values[fixed]
    )
    found = interpolate(lattice, weights, fixed, values, accuracy=1e-8)
    np.testing.assert_allclose(found, expected, atol=1e-5)
