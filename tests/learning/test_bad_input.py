"""Each mistake names the example, the feature and the cause."""

import numpy as np
import pytest

from structlearn import DynamicSVM, GridEnergy, InputError, StructuredSVM
from structlearn.features import bias, pairwise, unary
from tests import tiny

IMAGES, MASKS = tiny.make_examples(0)


def only_in_example_1(value):
    def smooth(image, p, q):
        values = np.ones((len(p[0]), 2))
        values[2, 1] = value if image.shape[:2] == (2, 4) else 1
        return values

    return pairwise(smooth)


@pytest.fixture(params=[StructuredSVM, DynamicSVM])
def fit(request):
    def run(features=tiny.FEATURES, images=IMAGES, masks=MASKS, strokes=None, **options):
        request.param(GridEnergy(features)).fit(images, masks, strokes, **options)

    return run


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (
            only_in_example_1(-0.5),
            r"1: feature 'smooth\[1\]' is negative \(-0.5\) on the edge from \(0, 2\) to \(0, 3\)",
        ),
        (only_in_example_1(np.nan), r"1: feature 'smooth\[1\]' is NaN on the edge"),
        (only_in_example_1(np.inf), r"1: feature 'smooth\[1\]' is inf"),
        (only_in_example_1(1e300), r"1: feature 'smooth\[1\]' is 1e\+300 .* float32"),
        (unary(lambda x: x[..., 0] * np.nan, name="f"), r"0: feature 'f' is NaN at pixel \(0, 0\)"),
        (
            unary(lambda x: x[..., 0].T, name="f"),
            r"1: feature 'f' returned shape \(4, 2\), expected \(2, 4\)",
        ),
        (unary(lambda x: x.ravel(), name="f"), r"0: feature 'f' returned shape \(18,\)"),
        (
            pairwise(lambda x, p, q: x, name="f"),
            r"0: feature 'f' returned shape .* expected \(12,\)",
        ),
        (unary(lambda x: None, name="f"), "0: feature 'f' must return real numbers, got None"),
        (unary(lambda x: x[..., 5], name="f"), "0: feature 'f' raised IndexError"),
        (
            unary(lambda x: np.ones((*x.shape[:2], len(x))), name="f"),
            r"1: feature 'f\[2\]' is not among the columns of every",
        ),
    ],
)
def test_bad_features(fit, feature, message):
    with pytest.raises(InputError, match=f"^example {message}"):
        fit([bias, feature])


def replaced(items, value):
    return [*items[:2], value, *items[3:]]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (np.zeros((3, 4), bool), r"the mask has shape \(3, 4\), but the input needs \(3, 3\)"),
        (
            np.full((3, 3), 255, np.uint8),
            "the mask holds the value 255, but labels run from 0 to 1",
        ),
        (np.full((3, 3), 0.5), "the mask must hold whole numbers"),
        (np.full((3, 3), np.nan), "the mask must hold whole numbers"),
        (np.full((3, 3), -1), "the mask has no labelled pixel"),
    ],
)
def test_bad_masks(fit, mask, message):
    with pytest.raises(InputError, match=f"^example 2: {message}"):
        fit(masks=replaced(MASKS, mask))


@pytest.mark.parametrize(
    ("strokes", "message"),
    [
        (np.zeros((3, 3), np.uint8), "strokes must be signed integers .* got uint8"),
        (np.zeros((3, 3), bool), "strokes must be signed integers .* got bool"),
        (np.full((3, 3), 2), "the stroke array holds the value 2"),
        (np.full((3, 3), 257), "the stroke array holds the value 257"),
        (np.zeros((2, 2), int), r"the stroke array has shape \(2, 2\)"),
    ],
)
def test_bad_strokes(fit, strokes, message):
    with pytest.raises(InputError, match=f"^c.png: {message}"):
        fit(strokes=replaced([None] * 4, strokes), names=["a", "b", "c.png", "d"])


def test_bad_sets(fit):
    with pytest.raises(InputError, match="set of examples is empty"):
        fit(images=[], masks=[])
    with pytest.raises(InputError, match="got 4 inputs but 3 masks"):
        fit(masks=MASKS[:3])
    with pytest.raises(
        InputError, match=r"example 2: the image has 1 channel\(s\), but the model has 2"
    ):
        fit(images=replaced(IMAGES, np.zeros((3, 3))))
    with pytest.raises(InputError, match="example 2: the image must have 2 non-empty axes"):
        fit(images=replaced(IMAGES, np.zeros(3)))
    with pytest.raises(InputError, match="sample_weight must be 4 finite numbers"):
        fit(sample_weight=[1, -1, 1, 1])
    with pytest.raises(InputError, match="decorate it with @unary or @pairwise"):
        fit([lambda image: image])
