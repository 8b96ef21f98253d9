from types import SimpleNamespace

import numpy as np
import pytest

from structlearn import GridEnergy, InputError, System, evaluate
from structlearn.datasets import make_gp_images
from structlearn.interaction import dab, get_robot, paired_difference
from tests import tiny


@pytest.mark.parametrize("shape", [(30,), (14, 17), (2, 9), (7, 8, 9)])
def test_the_brush_is_the_largest_ball_with_one_label(shape):
    rng = np.random.default_rng(0)
    truth = rng.choice([0, 1, -1], shape, p=[0.9, 0.02, 0.08])
    for centre in np.flatnonzero(truth >= 0):
        position, label = np.unravel_index(centre, shape), truth.flat[centre]
        squares = ((np.indices(shape).T - position).T ** 2).sum(axis=0)
        radius = max(r for r in range(5) if not (truth[squares <= r * r] == 1 - label).any())
        expected = np.where((squares <= radius**2) & (truth == label), label, -1)
        np.testing.assert_array_equal(dab(truth, centre, 4), expected)


def test_center_aims_at_the_deepest_pixel_of_the_largest_wrong_region():
    truth, labels = np.zeros((30, 40), int), np.zeros((30, 40), int)
    labels[1:8, 1:8] = 1  # deeper, but smaller
    truth[20:23, 5:35] = truth[19:24, 28:33] = 1
    labels[:, 36:], truth[:, 36:] = 1, -1  # unlabelled pixels are never wrong
    robot = get_robot("center", radius=0)
    strokes = robot(SimpleNamespace(labels=labels), truth, None)
    assert np.argwhere(strokes >= 0).tolist() == [[21, 30]]
    assert robot(SimpleNamespace(labels=np.maximum(truth, 0)), truth, None) is None


def test_random_is_uniform_over_labelled_pixels():
    truth, rng, robot = (
        np.array([[0, -1, -1, 1, 1]]),
        np.random.default_rng(0),
        get_robot("random", 0),
    )
    counts = sum(robot(None, truth, rng) >= 0 for _ in range(3000))
    np.testing.assert_allclose(counts, [[1000, 0, 0, 1000, 1000]], rtol=0.1)
    assert robot(None, np.full((2, 2), -1), rng) is None


def test_unknown_robots_are_named():
    with pytest.raises(InputError, match=r"\['random', 'center', .*\], got 'centre'"):
        get_robot("centre")


def test_evaluate_measures_labelled_pixels():
    system = System(GridEnergy([tiny.evidence]), np.ones(1))
    image, truth = np.array([[1, 1, 1, 0, 0, 0, 1.0]]), np.array([[1, 0, 0, 1, 0, 0, -1]])
    scores = evaluate({"a": system}, [image], [truth], n_strokes=4, brush_radius=0)["a"]
    np.testing.assert_allclose(scores.error_by_stroke, 100 * np.array([3, 2, 1, 0, 0]) / 6)
    np.testing.assert_allclose(scores.iou_by_stroke, [25, 100 / 3, 50, 100, 100])


def test_systems_get_the_same_random_strokes_on_any_number_of_threads():
    images, masks = make_gp_images(4, 20, 0)
    system = System(GridEnergy(tiny.FEATURES), np.array([1, 0, 0, 0.1, 0.1]))
    options = {"robot": "random", "n_strokes": 5}
    both = evaluate({"a": system, "b": system}, images, masks, n_jobs=2, **options)
    np.testing.assert_array_equal(both["a"].error, both["b"].error)
    np.testing.assert_array_equal(
        both["a"].error, evaluate({"a": system}, images, masks, **options)["a"].error
    )
    assert both["a"].error_by_stroke[-1] < both["a"].error_by_stroke[0]


def test_paired_difference():
    assert paired_difference([11, 22, 33], [10, 20, 30]) == pytest.approx((2, 3**-0.5))
