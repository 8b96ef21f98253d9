from types import SimpleNamespace

import numpy as np
import pytest

from structlearn import GridEnergy, System, evaluate
from structlearn.features import bias
from structlearn.interaction import Scores, boundary_price, get_robot


def test_effort_er_and_strokes_to():
    error = np.array([[50, 1.5, 2.5], [0, 0, 1e9]])
    scores = Scores(error, np.array([[20, 91.5, 99], [98, 100, 0]]), error)
    assert scores.effort.tolist() == [1.5, 0]
    assert scores.er == pytest.approx([(5 - 5 / 2**2) / 2, 2.5])
    assert scores.strokes_to(90).tolist() == [1, 0]
    assert scores.strokes_to(100.5).tolist() == [2, 2]
    assert Scores(error[:, :1], error[:, :1], error[:, :1]).er[0] == 5 - 5 / 49.5**2


def test_strokes_cost_more_near_the_boundary():
    truth = np.array([[0, 0, -1, 1, 1, 1]])
    assert boundary_price(None, truth)[0] == pytest.approx([1 + 4 / 3, 3, 1, 3, 1 + 4 / 3, 2])
    system = System(GridEnergy([bias]), -np.ones(1))
    scores = evaluate({"": system}, [truth * 0.0], [truth], n_strokes=4, brush_radius=0)[""]
    assert scores.cost[0] == pytest.approx(np.cumsum([0, 3, 1 + 4 / 3, 2, 0]))


def test_the_gulshan_brush_is_clipped_and_not_shrunk():
    truth = np.zeros((30, 30), np.int8)
    truth[13:18] = 1
    labels = truth.copy()
    labels[14:17, 14:17] = 0
    stroke = get_robot("gulshan")(SimpleNamespace(labels=labels), truth, None)
    disc = np.hypot(*(np.indices((30, 30)) - 15)) <= 8
    np.testing.assert_array_equal(stroke, np.where(disc & (truth == 1), 1, -1))


@pytest.mark.parametrize(("missed", "pixel", "label"), [(3, (11, 11), 0), (5, (2, 2), 1)])
def test_a_click_goes_deepest_and_to_the_background_on_a_tie(missed, pixel, label):
    truth, labels = np.zeros((2, 20, 20), np.int8)
    truth[:missed, :missed] = truth[19] = labels[10:13, 10:13] = 1
    stroke = get_robot("click")(SimpleNamespace(labels=labels), truth, None)
    assert np.argwhere(stroke >= 0).tolist() == [list(pixel)]
    assert stroke[pixel] == label
