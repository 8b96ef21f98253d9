"""Line search, and coordinate descent over the marks."""

import numpy as np
import pytest

from structlearn import DescentSVM, GridEnergy, InputError, load_model
from structlearn.learning.line_search import Line, line_search, trimap
from tests import tiny


def test_leave_one_out_and_jackknife_by_hand():
    line = Line("x", [10, 20], np.array([[0.0, 3, 3], [5, 1, 1]]))
    assert line.best == 10
    assert line.leave_one_out_error == pytest.approx((5 + 3 + 3) / 3)
    assert line.jackknife_variance == pytest.approx(2 / 3 * ((20 / 3) ** 2 + 2 * (10 / 3) ** 2))


def test_each_parameter_starts_from_the_best_of_those_before():
    def errors_of(p):
        return [(p["x"] - 2) ** 2 + (p["y"] - p["x"]) ** 2 / 10] * 2

    best, _ = line_search(errors_of, {"x": 0, "y": 0}, {"x": range(5), "y": range(5)})
    assert best == {"x": 2, "y": 2}
    with pytest.raises(InputError, match="at least two images"):
        line_search(lambda p: [0], {"x": 0}, {"x": [1]})


def test_a_trimap_leaves_a_band():
    assert trimap([[0, 0, 0, 1, 1, 1, 1]], margin=2).tolist() == [[0, -1, -1, -1, -1, 1, 1]]
    assert (trimap(np.ones((3, 3), bool)) == 1).all()


@pytest.mark.parametrize(("reduce", "price"), [("max", 6), ("mean", 6), ("max", 1), ("mean", 12)])
@pytest.mark.parametrize("seed", range(3))
def test_descent_falls_to_a_local_minimum_of_the_whole_objective(reduce, price, seed, tmp_path):
    images, masks = tiny.make_examples(seed, noise=0.8)
    options = {"interaction_cost": price, "interaction_reduce": reduce, "tol": 1e-6}
    svm = DescentSVM(GridEnergy(tiny.FEATURES), C=10, **options).fit(images, masks)

    def objective(strokes):
        planes = list(map(tiny.constraints, images, masks, strokes))
        paid = getattr(np, reduce)([price * (marks >= 0).sum() for marks in strokes])
        return tiny.objective(svm.coef_, planes, 10) + paid

    path = svm.objective_path_
    assert (np.diff(path) <= 1e-5 * path[0]).all()
    assert len(path) > 1 or price > 6
    assert path[-1] == pytest.approx(objective(svm.strokes_), rel=1e-5)
    for k, mask in enumerate(masks):
        for pixel in np.ndindex(mask.shape):
            changed = [marks.copy() for marks in svm.strokes_]
            changed[k][pixel] = mask[pixel] if changed[k][pixel] < 0 else -1
            assert objective(changed) >= path[-1] * (1 - 1e-5)
    svm.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json", tiny.FEATURES).interaction_reduce == reduce
