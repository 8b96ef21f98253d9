import numpy as np
import pytest

from structlearn import GridEnergy, InputError, KeepConnected, System, evaluate, load_system
from structlearn.interaction import dab, get_robot
from tests import tiny

W = np.array([1.0, -0.5, 0.1, 0.3])


def best_mask(image, strokes):
    options = tiny.all_labellings(strokes.shape, strokes)
    return options[(tiny.joint_features(image, options) @ W).argmin()]


@pytest.mark.parametrize("robot", ["hamming", "roi"])
@pytest.mark.parametrize("radius", [0, 1])
@pytest.mark.parametrize("seed", range(6))
def test_the_best_stroke_matches_brute_force(robot, radius, seed):
    (image,), (mask,) = tiny.make_examples(seed, [(3, 4)], noise=0.9)
    truth, given = mask.astype(np.int8), tiny.random_strokes([mask], seed, 0.1)[0]
    segmentation = System(GridEnergy(tiny.FEATURES), W).start(image, given)

    def merit(stroke):
        after = best_mask(image, np.maximum(given, stroke))
        return (after == truth).sum() if robot == "hamming" else (after != segmentation.mask).sum()

    stroke = get_robot(robot, radius)(segmentation, truth, None)
    assert (stroke is None) == (segmentation.mask == mask).all()
    chosen = given if stroke is None else stroke
    assert merit(chosen) == max(merit(dab(truth, centre, radius)) for centre in range(12))


@pytest.mark.parametrize("seed", range(6))
def test_sensit_marks_the_closest_min_marginals(seed):
    (image,), (mask,) = tiny.make_examples(seed, [(3, 4)])
    options = tiny.all_labellings((3, 4))
    energies = (tiny.joint_features(image, options) @ W)[:, None, None]
    margins = np.abs(
        np.subtract(*(np.where(options == y, energies, np.inf).min(0) for y in (0, 1)))
    )
    segmentation = System(GridEnergy(tiny.FEATURES), W).start(image)
    stroke = get_robot("sensit", 0)(segmentation, mask.astype(np.int8), None)
    assert margins[stroke >= 0].item() == pytest.approx(margins.min(), abs=1e-6)


def test_trials_pass_through_the_clean_up():
    truth = np.array([[1, 0, 1, 1, 1]], np.int8)
    image = np.dstack([truth, truth])
    system = System(GridEnergy(tiny.FEATURES, cleanup=KeepConnected()), W * [1, 0, 0, 0])
    assert get_robot("hamming", 0)(system.start(image * 1.0), truth, None).argmax() == 2


@pytest.mark.parametrize("robot", ["sensit", "roi", "hamming"])
def test_moving_unaries_are_refused_by_name(robot):
    images, masks = tiny.make_examples(0, [(6, 6)])
    strokes = tiny.random_strokes(masks, 0)
    with pytest.raises(InputError, match=f"system 'bj': the robot '{robot}'.* colour_mixtures"):
        evaluate({"bj": load_system("bj")}, images, masks, strokes, robot=robot)
    scores = evaluate(
        {"gcs": load_system("gcs")}, images, masks, strokes, robot=robot, n_strokes=36
    )
    assert scores["gcs"].error[0, -1] == 0
