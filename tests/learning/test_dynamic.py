"""Each round of dynamic learning against a cold solve under the same strokes."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from structlearn import DynamicSVM, GridEnergy, InputError, StructuredSVM, evaluate
from structlearn.datasets import make_gp_images
from structlearn.features import bias, colour_mixtures, contrast, ising, unary
from structlearn.interaction import CenterRobot
from tests import tiny

ENERGY = GridEnergy(tiny.FEATURES)


def strokes_at(svm, masks, t):
    return [
        np.where((rounds >= 0) & (rounds <= t), mask, -1)
        for rounds, mask in zip(svm.stroke_rounds_, masks, strict=True)
    ]


def nearness(strokes):
    if not (strokes == 1).any():
        return np.zeros(strokes.shape)
    return np.exp(-distance_transform_edt(strokes != 1))


@unary(state=True)
def near_object(image, state):
    return nearness(state.strokes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("robot", ["random", "center"])
@pytest.mark.parametrize("history", ["last", "all"])
@pytest.mark.parametrize("stateful", [False, True])
def test_each_round_matches_cvxpy(seed, robot, history, stateful):
    images, masks = tiny.make_examples(seed, noise=0.6)
    given = tiny.random_strokes(masks, seed, share=0.1)
    energy = GridEnergy([*tiny.FEATURES, *[near_object] * stateful])
    options = {"robot": robot, "history": history, "random_state": seed, "brush_radius": 0}
    svm = DynamicSVM(energy, C=10, tol=1e-5, n_strokes=4, **options).fit(images, masks, given)
    np.testing.assert_equal(strokes_at(svm, masks, 0), given)
    assert svm.coef_path_.shape == (5, 4 + stateful)
    planes = []
    for t, w in enumerate(svm.coef_path_):
        planes = planes if history == "all" else []
        planes += [
            tiny.constraints(image, mask, strokes, extra=nearness(strokes) if stateful else None)
            for image, mask, strokes in zip(images, masks, strokes_at(svm, masks, t), strict=True)
        ]
        _, best = tiny.optimum(planes, 10, np.r_[tiny.IS_EDGE, [False] * stateful])
        assert tiny.objective(w, planes, 10) == pytest.approx(best, rel=2e-5, abs=1e-7)
        assert svm.objective_path_[t] == pytest.approx(best, rel=2e-5, abs=1e-7)
    np.testing.assert_array_equal(svm.coef_, svm.coef_path_[-1])


@pytest.fixture(scope="module")
def generated():
    images, masks = make_gp_images(8, 30, 1)
    return [x + 0.15 * y[..., None] for x, y in zip(images, masks, strict=True)], masks


@pytest.mark.parametrize("robot", ["random", "center"])
@pytest.mark.parametrize("first", [tiny.evidence, colour_mixtures])
def test_each_round_matches_a_cold_solve(generated, robot, first):
    images, masks = generated
    energy = GridEnergy([first, bias, ising, contrast], 8)
    svm = DynamicSVM(energy, robot=robot, n_strokes=6, history="last", random_state=0)
    svm.fit(images, masks)
    for t, objective in enumerate(svm.objective_path_):
        cold = StructuredSVM(energy, tol=1e-5).fit(images, masks, strokes_at(svm, masks, t))
        assert cold.lower_bound_ <= objective <= cold.objective_ / (1 - svm.tol)


def test_the_robot_sees_what_a_user_of_that_round_would(generated):
    """Replaying the strokes with each round's weights gives the masks that training showed."""
    images, masks = generated
    seen = []

    @unary(state=True)
    def last_mask(image, state):
        return {"all": state.last_mask, "new": state.new_strokes == 1}

    def watching_robot(segmentation, truth, rng):
        seen.append(segmentation.mask)
        return CenterRobot()(segmentation, truth, rng)

    energy = GridEnergy([tiny.evidence, last_mask, contrast])
    svm = DynamicSVM(energy, robot=watching_robot, n_strokes=3).fit(images[:1], masks[:1])
    segmentation = svm.as_system().start(images[0])
    for t, shown in enumerate(seen):
        segmentation.reweigh(svm.coef_path_[t])
        np.testing.assert_array_equal(segmentation.mask, shown)
        segmentation.add(np.where(svm.stroke_rounds_[0] == t + 1, masks[0], -1))
    assert len(seen) == 3


def test_a_robot_that_marks_everything_or_errs():
    images, masks = tiny.make_examples(0)
    options = {"n_strokes": 2, "history": "last", "tol": 1e-5}
    done = DynamicSVM(ENERGY, robot=lambda s, truth, rng: truth, **options).fit(images, masks)
    assert done.certified_
    assert not done.coef_.any()

    def liar(segmentation, truth, rng):
        return np.where(np.eye(*truth.shape), 1 - truth, -1)

    svm = DynamicSVM(ENERGY, robot=liar, **options).fit(images, masks)
    lies = [liar(None, mask.astype(int), None) for mask in masks]
    cold = StructuredSVM(ENERGY, tol=1e-5).fit(images, masks, lies)
    assert svm.objective_ == pytest.approx(cold.objective_, rel=2e-5)
    with pytest.raises(InputError, match=r"example 0: after the robot's stroke: .* got bool"):
        DynamicSVM(ENERGY, robot=lambda s, truth, rng: truth > 0).fit(images, masks)


def test_unlabelled_pixels_are_never_marked(generated):
    images, masks = generated
    partial = tiny.random_strokes(masks, 0, share=0.8)
    svm = DynamicSVM(ENERGY, robot="random", n_strokes=4, random_state=0).fit(images, partial)
    assert svm.certified_
    for rounds, labels in zip(svm.stroke_rounds_, partial, strict=True):
        assert (rounds[labels < 0] == -1).all()
        assert rounds.max() >= 3


@pytest.mark.parametrize(("reduce", "combine"), [("max", np.max), ("mean", np.mean)])
@pytest.mark.parametrize("per_pixel", [False, True])
def test_interaction_cost_changes_the_best_round_but_not_the_weights(
    generated, reduce, combine, per_pixel
):
    images, masks = generated
    cost = (lambda x, truth: 1e4 * x[..., 0]) if per_pixel else 1e4
    free = DynamicSVM(ENERGY, n_strokes=4, history="last").fit(images, masks)
    paid = DynamicSVM(
        **{**free.get_params(), "interaction_cost": cost, "interaction_reduce": reduce}
    )
    paid.fit(images, masks)
    prices = [1e4 * (x[..., 0] if per_pixel else 1) for x in images]
    expected = [
        combine(
            [(a * (u >= 0)).sum() for a, u in zip(prices, strokes_at(paid, masks, t), strict=True)]
        )
        for t in range(5)
    ]
    np.testing.assert_allclose(paid.objective_path_ - free.objective_path_, expected)
    np.testing.assert_array_equal(paid.coef_path_, free.coef_path_)
    assert (free.best_round_, paid.best_round_) == (4, 0)


def test_results_follow_the_seed_and_not_the_threads():
    images, masks = make_gp_images(5, 104, 0)
    energy = GridEnergy([colour_mixtures, contrast])
    first, again, other = (
        DynamicSVM(energy, robot="random", n_strokes=2, random_state=seed, n_jobs=n_jobs).fit(
            images, masks
        )
        for seed, n_jobs in [(0, 1), (0, 2), (1, 1)]
    )
    np.testing.assert_array_equal(first.coef_path_, again.coef_path_)
    assert not np.array_equal(first.stroke_rounds_, other.stroke_rounds_)


def test_score_is_the_mean_over_robot_play(generated):
    images, masks = generated
    svm = DynamicSVM(ENERGY, C="auto", robot="random", n_strokes=3, random_state=0)
    svm.fit(images, masks)
    played = evaluate({"svm": svm.as_system()}, images, masks, robot="random", n_strokes=3)
    assert svm.score(images, masks) == pytest.approx(1 - played["svm"].error.mean() / 100)
    assert svm.C_ in svm.cv_losses_
