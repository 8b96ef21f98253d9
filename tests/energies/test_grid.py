import numpy as np
import pytest

from structlearn import GridEnergy, HammingLoss, InputError
from structlearn.features import bias, contrast, filter_bank, ising, pairwise, unary
from tests import tiny

SHAPES = [(3, 3), (1, 7), (5, 1), (5, 2), (1, 1)]


@pytest.mark.parametrize("shape", [*SHAPES, (19, 33), (40, 16)])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_joint_features_follow_the_definition_through_any_flips(shape, connectivity):
    rng = np.random.default_rng(0)
    image, labels = rng.random((*shape, 2)), np.zeros(shape, bool)
    problem = GridEnergy(tiny.FEATURES, connectivity).bind(image)
    for share in (0.5, 0.01, 0, 1, 0.1):
        labels = labels ^ (rng.random(shape) < share)
        expected = tiny.joint_features(image, [labels], connectivity)[0]
        np.testing.assert_allclose(problem.joint_feature(labels), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gap", [0, 1e-9, 0.5])
@pytest.mark.parametrize("with_loss", [False, True])
def test_minimise_matches_brute_force(shape, gap, with_loss):
    (image,), (mask,) = tiny.make_examples(0, [shape])
    problem, rng = GridEnergy(tiny.FEATURES, 8).bind(image), np.random.default_rng(1)
    loss = HammingLoss({0: 0.5}).bind(image, mask.astype(np.int8)) if with_loss else None
    for seed in range(8):
        (strokes,), w = tiny.random_strokes([rng.random(shape) < 0.5], seed), rng.normal(size=4)
        w[2:] = np.abs(w[2:]) / 3
        assert problem.update(strokes, None) is False
        options = tiny.all_labellings(shape, strokes)
        values = tiny.joint_features(image, options, 8) @ w
        values -= with_loss * ((options != mask) * np.where(mask, 1, 0.5)).sum(axis=(1, 2))
        labels, bound = problem.minimise(w, loss, gap)
        (reached,) = values[(options == labels).all(axis=(1, 2))]
        assert bound <= values.min() + 1e-6
        assert reached <= bound + gap + 1e-6


def test_weights_follow_the_order_of_features_and_columns():
    @unary(state=True)
    def marked(image, state):
        return {"object": state.strokes == 1, "both": np.dstack([state.strokes >= 0] * 2)}

    @pairwise(state=True)
    def beside_strokes(image, p, q, state):
        return 7.0 * (state.strokes[p] >= 0)

    energy = GridEnergy([beside_strokes, marked, ising, bias])
    problem = energy.bind(np.zeros((1, 4)))
    assert problem.update(np.array([[1, 0, -1, -1]]), None) is True
    space = energy.weight_space([problem])
    assert space.names == [
        "beside_strokes", "marked[object]", "marked[both][0]", "marked[both][1]", "ising", "bias",
    ]  # fmt: skip
    assert space.nonnegative.tolist() == [True, False, False, False, True, False]
    assert problem.joint_feature(np.array([[1, 0, 1, 1]])).tolist() == [14, -1, -1, -1, 2, -3]


def test_volumes_are_declared():
    volume = np.random.default_rng(0).random((4, 5, 6))
    problem = GridEnergy([bias, ising, contrast, filter_bank], ndim=3).bind(volume)
    labels = np.zeros(volume.shape, int)
    labels[1:3, 1:3, 1:3] = 1
    assert problem.joint_feature(labels)[:2].tolist() == [-8, 24]
    assert GridEnergy([bias]).bind(volume).shape == (4, 5)
    with pytest.raises(InputError, match=r"one of \[6, 18, 26\] in 3-D, got 8"):
        GridEnergy([bias], 8, ndim=3)


def seen_by_features(image, training=None, **options):
    seen = []
    energy = GridEnergy([unary(lambda x: seen.append(x) or x)], **options)
    (energy if training is None else energy.adapted(training, [])).bind(image)
    return seen[0]


def test_intensities():
    floats, twelve_bit = np.array([[-3.0, 900.0]]), np.array([[1000, 3000]], np.uint16)
    np.testing.assert_array_equal(seen_by_features(floats), floats, strict=True)
    assert seen_by_features(np.array([[0, 51]], np.uint8)).tolist() == [[0, 0.2]]
    np.testing.assert_allclose(seen_by_features(twelve_bit), twelve_bit / 4095)
    training = [np.array([[500, 1500]], np.uint16), np.array([[2500, 600]], np.uint16)]
    assert seen_by_features(twelve_bit, training).tolist() == [[0.25, 1.25]]
    ramp = np.arange(1001).reshape(1, -1)
    np.testing.assert_allclose(seen_by_features(ramp, intensity="percentiles"), (ramp - 5) / 990)


def test_grey_serves_a_colour_model_but_not_the_reverse():
    grey, colour = np.random.default_rng(0).random((2, 3)), np.zeros((2, 3, 3))
    np.testing.assert_array_equal(seen_by_features(grey, [grey, colour]), np.dstack([grey] * 3))
    with pytest.raises(InputError, match=r"3 channel\(s\), but the model has 1"):
        seen_by_features(colour, [grey])


@pytest.mark.parametrize("w", [[1, 1, 1], [1, 1, -1, 1], [np.nan, 1, 1, 1]])
def test_bad_weights_never_reach_a_kernel(w):
    with pytest.raises(InputError, match="weights"):
        GridEnergy(tiny.FEATURES).bind(np.zeros((3, 3, 2))).minimise(w)
