import numpy as np
import pytest

from structlearn import HammingLoss, InputError

TRUTH = np.array([[1, 0, 0, 0, -1]])


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (HammingLoss(), [1, 1, 1, 1, 0]),
        (HammingLoss(class_weight={0: 2}), [1, 2, 2, 2, 0]),
        (HammingLoss(class_weight="balanced"), [2, 2 / 3, 2 / 3, 2 / 3, 0]),
        (HammingLoss(pixel_weight=lambda x, truth: x), [0, 1, 2, 3, 0]),
    ],
)
def test_weights(loss, expected):
    bound = loss.bind(np.arange(5)[None], TRUTH)
    np.testing.assert_allclose(bound.weights, [expected])
    assert bound(np.array([[0, 1, 0, 0, 1]])) == pytest.approx(sum(expected[:2]))
    np.testing.assert_allclose(bound.table(2)[0, :2], [[expected[0], 0], [0, expected[1]]])


def test_per_area():
    assert HammingLoss(per_area=True).bind(None, np.array([1, 1, 1, 1, 0]))(np.ones(5)) == 0.25
    assert HammingLoss(per_area=True).bind(None, np.zeros(4, int))(np.ones(4)) == 1


@pytest.mark.parametrize(
    "loss",
    [
        HammingLoss(class_weight={1: -1}),
        HammingLoss(class_weight="even"),
        HammingLoss(pixel_weight=lambda x, truth: np.ones(3)),
        HammingLoss(pixel_weight=lambda x, truth: truth * np.nan),
    ],
)
def test_bad_weights(loss):
    with pytest.raises(InputError, match="_weight"):
        loss.bind(None, TRUTH)
