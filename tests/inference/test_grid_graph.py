import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from structlearn.inference import GridGraph, grid_cut
from tests.inference.oracles import edge_lists, energy_of, pymaxflow_cut, random_problem

OFFSETS = [(0, 1), (1, 0), (1, -1), (0, -1), (40, 0)]
SHAPE = (24, 30)


def make_problem(seed, **options):
    rng = np.random.default_rng(seed)
    cost, weights = random_problem(rng, SHAPE, OFFSETS, smoothing=1 + seed % 3, **options)
    cost[:, 15:] += 1
    return rng, cost, weights


def edit(rng, graph, cost, weights):
    """Make one random edit to a graph, and return the edited copy of its problem."""
    cost, weights = cost.copy(), dict(weights)
    top, left = rng.integers(SHAPE)
    where = [
        rng.random(SHAPE) < rng.choice([0, 0.01, 0.5]),
        np.s_[top : top + 6, left : left + 6],
        np.nonzero(rng.random(SHAPE) < 0.02),
        (top, left),
    ][rng.integers(4)]
    size = cost[where].shape if rng.random() < 0.5 else ()
    if rng.random() < 0.6:
        cost[where] = values = rng.choice([-np.inf, -20, -1, 0, 1, 20, np.inf], size)
        graph.set_cost(where, values)
        return cost, weights
    offset = OFFSETS[rng.integers(len(OFFSETS))]
    values = rng.choice([0, 1, 7, np.inf], (2, *size), p=[0.4, 0.3, 0.25, 0.05])
    directed = rng.random() < 0.3
    forward, backward = np.broadcast_to(weights[offset], (2, *SHAPE)).copy()
    forward[where], backward[where] = values[0], values[int(directed)]
    graph.set_weights(offset, where, tuple(values) if directed else values[0])
    return cost, weights | {offset: (forward, backward)}


def assert_solves(graph, cost, weights):
    """Check the mask and the energy against PyMaxflow, and that the flow proves them."""
    expected = pymaxflow_cut(cost, weights)
    if expected is None:
        with pytest.raises(ValueError, match="hard constraints contradict"):
            graph.solve()
        return
    np.testing.assert_array_equal(graph.solve(), expected)
    assert graph.energy == energy_of(expected, cost, weights)
    p, q, forward, backward = edge_lists(cost.shape, weights)
    flow = edge_lists(cost.shape, graph.flow)[2]
    assert ((-backward <= flow) & (flow <= forward)).all()
    moved = np.bincount(p, flow, cost.size) - np.bincount(q, flow, cost.size)
    bounds = np.where(cost.ravel() == -np.inf, moved, np.minimum(0, cost.ravel() + moved))
    assert bounds.sum() == graph.energy


def flow_bytes(graph):
    return [flow.tobytes() for flow in graph.flow.values()]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("seed", range(6))
def test_any_start_flow_gives_the_same_answer(seed, dtype):
    rng, cost, weights = make_problem(seed, directed=seed % 2, hard=0.01 * (seed > 2))
    odd = [1, 1, 1, 1, 1e-7, 1e4, np.inf, np.nan]
    flow = {o: (rng.normal(size=SHAPE) * rng.choice(odd, SHAPE)).astype(dtype) for o in OFFSETS[1:]}
    assert_solves(GridGraph(cost, weights, flow), cost, weights)


def test_the_flow_of_one_graph_starts_another():
    _, cost, weights = make_problem(0)
    graph = GridGraph(cost, weights)
    graph.solve()
    assert list(graph.flow) == OFFSETS
    assert_solves(GridGraph(cost - 1, weights, graph.flow), cost - 1, weights)


@pytest.mark.parametrize("seed", range(20))
def test_edits_match_cold_cuts(seed):
    rng, cost, weights = make_problem(seed, directed=seed % 4 == 0)
    graph = GridGraph(cost, weights)
    for _ in range(30):
        cost, weights = edit(rng, graph, cost, weights)
        if rng.random() < 0.7:
            assert_solves(graph, cost, weights)


@pytest.mark.parametrize("size", [1e30, np.inf])
def test_a_lifted_clamp_leaves_no_trace(size):
    rng, cost, weights = make_problem(1)
    cost += rng.normal(size=SHAPE)
    graph = GridGraph(cost, weights)
    mask, energy = graph.solve(), graph.energy
    for _ in range(20):
        where = rng.random(SHAPE) < 0.05
        graph.set_cost(where, np.where(mask[where], size, -size))
        assert (graph.solve() != mask)[where].all()
        graph.set_cost(where, cost[where])
        assert (graph.solve() == mask).all()
        assert graph.energy == energy


def test_an_edit_can_mend_a_contradiction():
    graph = GridGraph([-np.inf, 1, 1, np.inf], {(1,): np.inf})
    for _ in range(2):
        with pytest.raises(ValueError, match="contradict"):
            graph.solve()
    graph.set_weights((1,), 1, 2)
    assert graph.solve().tolist() == [True, True, False, False]
    assert graph.energy == 3


@pytest.mark.parametrize("seed", range(10))
def test_nested_trials_restore_everything(seed):
    def explore(cost, weights, levels):
        for _ in range(3):
            cost, weights = edit(rng, graph, cost, weights)
            if rng.random() < 0.7:
                assert_solves(graph, cost, weights)
            for _ in range(rng.integers(3) if levels else 0):
                before = flow_bytes(graph)
                with graph.trial():
                    explore(cost, weights, levels - 1)
                assert flow_bytes(graph) == before
        assert_solves(graph, cost, weights)

    rng, cost, weights = make_problem(seed)
    graph = GridGraph(cost, weights)
    explore(cost, weights, levels=2)


def test_a_trial_does_not_change_later_rounding():
    rng, cost, weights = make_problem(2)
    cost += rng.normal(size=SHAPE)
    tried, untried = GridGraph(cost, weights), GridGraph(cost, weights)
    for row in range(0, 24, 3):
        with tried.trial():
            tried.set_cost(np.s_[:, row], -30.1)
            tried.solve()
        for graph in tried, untried:
            graph.set_cost(row, (-1) ** row * 5.3)
            graph.solve()
        assert flow_bytes(tried) == flow_bytes(untried)


def test_an_exception_rolls_a_trial_back():
    def contradict():
        with graph.trial():
            graph.set_cost(np.s_[0, :2], [-np.inf, np.inf])
            graph.set_weights((0, 1), (0, 0), (np.inf, 0))
            graph.solve()

    _, cost, weights = make_problem(3)
    graph = GridGraph(cost, weights)
    with pytest.raises(ValueError, match="contradict"):
        contradict()
    assert_solves(graph, cost, weights)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_copies_are_independent(clone):
    rng, cost, weights = make_problem(4)
    graph = GridGraph(cost, weights)
    with graph.trial():
        graph.solve()
        edited = edit(rng, graph, cost, weights)
        other = clone(graph)
    with other.trial():
        assert_solves(other, *edit(rng, other, *edited))
    assert_solves(other, *edited)
    assert_solves(graph, cost, weights)


def test_results_share_no_memory_with_the_graph():
    _, cost, weights = make_problem(5)
    graph = GridGraph(cost, weights)
    graph.solve()[:] = True
    graph.flow[0, 1][:] = 9
    assert_solves(graph, cost, weights)


def test_threads_do_not_disturb_each_other():
    problems = [make_problem(seed)[1:] for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        masks = list(pool.map(lambda problem: grid_cut(*problem), problems))
    np.testing.assert_array_equal(masks, [pymaxflow_cut(*problem) for problem in problems])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda graph: graph.set_cost(np.s_[0, :2], [-9, np.nan]), "NaN"),
        (lambda graph: graph.set_cost(0, [1, 2]), r"selection's shape \(30,\), got \(2,\)"),
        (lambda graph: graph.set_cost(0, 1e308), "use inf"),
        (lambda graph: graph.set_weights((0, 1), 0, (9, -1)), "non-negative"),
        (lambda graph: graph.set_weights((5, 5), 0, 1), "offset must be one of"),
        (lambda graph: GridGraph([1, 2], {(1,): 1}, {(2,): 0}), "offset must be one of"),
        (lambda graph: GridGraph([1, 2], {(1,): 1}, {(1,): [0]}), "cost's shape"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, message):
    _, cost, weights = make_problem(6)
    graph = GridGraph(cost, weights)
    with pytest.raises(ValueError, match=message):
        mistake(graph)
    assert_solves(graph, cost, weights)
