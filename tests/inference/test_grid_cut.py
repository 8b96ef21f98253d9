import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from structlearn.inference import GridGraph, grid_cut
from tests.inference.oracles import brute_force_cut, energy_of, pymaxflow_cut, random_problem

FOUR = [(0, 1), (1, 0)]
EIGHT = [*FOUR, (1, 1), (1, -1)]


def all_offsets(ndim, reach):
    return [step for step in itertools.product(range(-reach, reach + 1), repeat=ndim) if any(step)]


def assert_cut_is(expected, cost, weights):
    if expected is None:
        with pytest.raises(ValueError, match="hard constraints contradict"):
            grid_cut(cost, weights)
    else:
        np.testing.assert_array_equal(grid_cut(cost, weights), expected, strict=True)


@pytest.mark.parametrize("shape", [(10,), (3, 4), (6, 2), (9, 1), (1, 9), (2, 2, 3), (2, 1, 2, 2)])
@pytest.mark.parametrize("hard", [0, 0.15])
def test_matches_brute_force(shape, hard):
    rng = np.random.default_rng(0)
    choices = all_offsets(len(shape), 2)
    for trial in range(40):
        offsets = [choices[i] for i in rng.integers(len(choices), size=4)]
        cost, weights = random_problem(rng, shape, offsets, directed=trial % 2, hard=hard)
        assert_cut_is(brute_force_cut(cost, weights), cost, weights)


@pytest.mark.parametrize(
    ("shape", "offsets", "smoothing"),
    [
        ((3000,), [(1,)], 30),
        ((2000,), [(-1,), (7,), (-40,)], 2),
        ((60, 70), FOUR, 4),
        ((30, 150), EIGHT, 2),
        ((50, 40), [(0, -1), (-1, 0), (0, 1), (3, -17), (50, 0), (0, -(10**30))], 2),
        ((500, 2), EIGHT, 4),  # (0, 1) and (1, -1) are the same flat shift
        ((14, 15, 16), [(0, 0, 1), (0, 1, 0), (1, 0, 0)], 2),
        ((7, 8, 9), all_offsets(3, 1)[13:], 1),
        ((12, 12), all_offsets(2, 6), 1),
    ],
)
@pytest.mark.parametrize(("directed", "hard"), [(False, 0), (True, 0), (True, 0.02)])
def test_matches_pymaxflow(shape, offsets, smoothing, directed, hard):
    rng = np.random.default_rng(1)
    for _ in range(3):
        cost, weights = random_problem(rng, shape, offsets, directed, hard, smoothing)
        # A trend, strong enough for any number of neighbours, keeps both labels in the answer.
        cost += np.linspace(-1, 2, cost.size).round().reshape(shape) * len(offsets) ** 2 // 4
        near = {step: weight for step, weight in weights.items() if max(map(abs, step)) < 1000}
        assert_cut_is(pymaxflow_cut(cost, near), cost, weights)


@pytest.mark.parametrize("sign", [1, -1])
def test_carries_flow_far_between_seeds(sign):
    rng = np.random.default_rng(2)
    cost, weights = random_problem(rng, (60, 90), EIGHT)
    cost[:] = 0
    cost[25:35, :10], cost[:, -1] = sign * np.inf, -sign * np.inf
    assert_cut_is(pymaxflow_cut(cost, weights), cost, weights)


def test_infinite_weights_impose_a_shape():
    cost, weights = random_problem(np.random.default_rng(3), (40, 60), FOUR)
    cost[:, :30] -= 1
    cost[10, 5], cost[30, 55] = np.inf, -np.inf
    weights[0, 1] = (weights[0, 1], np.inf)  # the left neighbour of an object pixel is object
    assert_cut_is(pymaxflow_cut(cost, weights), cost, weights)
    assert (np.diff(grid_cut(cost, weights).astype(int)) <= 0).all()


def test_forward_is_paid_when_the_object_comes_first():
    assert grid_cut([-1, 2], {(1,): (0, 5)}).tolist() == [True, False]
    assert grid_cut([-1, 2], {(1,): (5, 0)}).tolist() == [False, False]


def test_ties_give_the_smallest_mask():
    assert not grid_cut(np.zeros((20, 20)), dict.fromkeys(FOUR, 0.3)).any()
    cost = np.random.default_rng(4).integers(-9, 10, (40, 40))
    cost[0, 0] -= cost.sum()
    assert not grid_cut(cost, dict.fromkeys(FOUR, 10**4)).any()
    cost[0, 0] -= 1
    assert grid_cut(cost, dict.fromkeys(FOUR, 10**4)).all()


def test_ties_between_huge_integers_are_exact():
    rng = np.random.default_rng(5)
    for _ in range(100):
        cost, weights = random_problem(rng, (3, 4), FOUR)
        cost[1, 1:3] += [-(2**47), 2**47]
        weights[0, 1][1, 1] += 2**47
        assert_cut_is(brute_force_cut(cost, weights), cost, weights)


@pytest.mark.parametrize("exponent", [-1070, -900, -130, 0, 130, 900, 1000])
def test_scale_does_not_matter(exponent):
    cost, weights = random_problem(np.random.default_rng(6), (30, 30), FOUR, smoothing=2)
    scaled = {offset: weight * 2.0**exponent for offset, weight in weights.items()}
    mask = grid_cut(cost * 2.0**exponent, scaled)
    assert energy_of(mask, cost, weights) == energy_of(pymaxflow_cut(cost, weights), cost, weights)


@pytest.mark.parametrize("orders", [0, 3, 12, 100])
def test_is_accurate_when_scales_are_mixed(orders):
    rng = np.random.default_rng(7)

    def sizes():
        return rng.random((3, 4)) * 10 ** rng.uniform(-orders, orders, (3, 4))

    for _ in range(100):
        cost, weights = sizes() * rng.choice([-1, 1], (3, 4)), {o: sizes() for o in EIGHT}
        found, least = grid_cut(cost, weights), brute_force_cut(cost, weights)
        expected = pytest.approx(energy_of(least, cost, weights), rel=1e-12, abs=0)
        assert energy_of(found, cost, weights) == expected


@pytest.mark.parametrize("huge", [1e9, 1e18, 1e200])
def test_huge_numbers_act_as_infinite_ones(huge):
    rng = np.random.default_rng(8)
    for _ in range(20):
        cost, weights = random_problem(rng, (20, 20), FOUR, directed=True, hard=0.05)
        cost += rng.normal(size=cost.shape)
        if (expected := pymaxflow_cut(cost, weights)) is not None:
            finite = {o: tuple(np.minimum(pair, huge)) for o, pair in weights.items()}
            assert_cut_is(expected, np.clip(cost, -huge, huge), finite)


@pytest.mark.parametrize("typical", [0, 2.0**42])
def test_rare_small_costs_survive_among_hard_constraints(typical):
    rng = np.random.default_rng(11)
    for _ in range(20):
        cost = np.zeros((30, 30))
        cost[0], cost[:, 0] = typical, np.inf
        cost[rng.integers(1, 30, 3), rng.integers(1, 30, 3)] = -1
        weights = {(0, 1): tuple(rng.choice([0, np.inf], (2, 30, 30), p=[0.2, 0.8]))}
        mask = GridGraph(cost, weights, {(0, 1): rng.normal(size=(30, 30)) * 1e306}).solve()
        np.testing.assert_array_equal(mask, pymaxflow_cut(cost, weights))


@pytest.mark.parametrize("junk", [np.nan, -1, np.inf])
def test_entries_that_point_off_the_grid_are_ignored(junk):
    cost, weights = random_problem(np.random.default_rng(9), (3, 4), [(1, -1), (0, 4)])
    expected = brute_force_cut(cost, weights)
    weights[1, -1][-1] = weights[1, -1][:, 0] = weights[0, 4][:] = junk
    assert_cut_is(expected, cost, weights)


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (5, 0), (1, 1)])
def test_empty_and_one_pixel_grids(shape):
    assert_cut_is(np.ones(shape, bool), np.full(shape, -1), dict.fromkeys(EIGHT, 1))


def test_grids_without_edges():
    assert_cut_is(np.array([True, False, False]), [-1, 0, 1], {})
    assert_cut_is(np.array(True), -1, {})


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float16, np.float32, ">f8"])
def test_takes_any_real_array_and_leaves_it_alone(dtype):
    def awkward(values):
        array = np.repeat(values.T.astype(dtype), 2, axis=0)[::2].T
        array.flags.writeable = False
        return array

    cost, weights = random_problem(np.random.default_rng(10), (20, 30), FOUR, smoothing=2)
    given_weights = {offset: awkward(weight) for offset, weight in weights.items()}
    assert_cut_is(pymaxflow_cut(cost, weights), awkward(cost), given_weights)


@pytest.mark.parametrize(
    ("cost", "weights", "message"),
    [
        ([0, np.nan], {}, "cost must not hold NaN"),
        ([0, 1j], {}, "cost must hold real numbers"),
        ([1e308, 1e308], {}, "use inf"),
        ([0, 1], {(1,): np.nan}, r"weights\[\(1,\)\] must be non-negative, got nan"),
        ([0, 1], {(1,): [-1e-300, 0]}, "must be non-negative"),
        ([0, 1], {(1,): (1, -np.inf)}, "must be non-negative"),
        ([0, 1], {(1,): "1"}, "weights must hold real numbers"),
        ([0, 1], {(1,): [1]}, r"cost's shape \(2,\), got \(1,\)"),
        ([0, 1], {(1,): (1, 2, 3)}, r"\(forward, backward\)"),
        ([0, 1], [1, 1], "must map offsets"),
        *(([0, 1], {bad: 1}, "an offset must be") for bad in [(0,), (1, 0), (1.0,), 1, "x", ()]),
    ],
)
def test_mistakes_are_named(cost, weights, message):
    with pytest.raises(ValueError, match=message):
        grid_cut(cost, weights)


@st.composite
def problems_with_flows(draw):
    shape = draw(arrays.array_shapes(max_dims=3, min_side=0, max_side=4).filter(_is_small))
    offset = st.tuples(*[st.integers(-4, 4)] * len(shape)).filter(any)
    size = st.sampled_from([0, 1, 2, 3, 2**40, np.inf])
    side = size | arrays.arrays(float, shape, elements=size)
    cost = draw(arrays.arrays(float, shape, elements=size | size.map(np.negative).map(float)))
    weights = draw(st.dictionaries(offset, side | st.tuples(side, side), max_size=5))
    return cost, weights, {o: draw(arrays.arrays(arrays.floating_dtypes(), shape)) for o in weights}


def _is_small(shape):
    return np.prod(shape) <= 10


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(problems_with_flows())
def test_any_arguments_match_brute_force(problem):
    cost, weights, flow = problem
    expected = brute_force_cut(cost, weights)
    assert_cut_is(expected, cost, weights)
    if expected is not None:
        np.testing.assert_array_equal(GridGraph(cost, weights, flow).solve(), expected)
