"""Star convexity in inference and in learning, against every labelling written out."""

import numpy as np
import pytest

from structlearn import DynamicSVM, GridEnergy, InputError, StarConvexity, StructuredSVM, System
from structlearn.systems.system import start_problem
from tests import tiny
from tests.inference.test_paths import parents_of

STARS = [
    [StarConvexity(0)],
    [StarConvexity(0.7, guide="image")],
    [StarConvexity(1, centres=[(0, 0)])],
    [StarConvexity(0), StarConvexity(0.9, guide="image")],
]


def feasible(problem):
    options = tiny.all_labellings(problem.shape, problem.clamps)
    flat = options.reshape(len(options), -1)
    obeys = [(flat <= flat[:, parents_of(forest)]).all(axis=1) for forest in problem.forests]
    return options[np.all(obeys, axis=0)]


def examples(seed):
    """Return masks that no star can hold, with a stroke on the first pixel."""
    images, masks = tiny.make_examples(seed, shapes=[(3, 4), (2, 5), (3, 3)])
    strokes = [np.full(mask.shape, -1) for mask in masks]
    for mask, marks in zip(masks, strokes, strict=True):
        mask[0, 0] = mask[-1, -1] = marks[0, 0] = 1
    return images, masks, strokes


def assert_optimal(svm, images, masks, problems):
    planes = []
    for image, mask, problem in zip(images, masks, problems, strict=True):
        options = feasible(problem)
        # Of the least-loss labellings, the smallest.
        target = options[((options != mask) + options / 100).sum(axis=(1, 2)).argmin()]
        a = tiny.joint_features(image, options) - tiny.joint_features(image, [target])
        planes.append((a, (options != target).sum(axis=(1, 2))))
    assert svm.objective_ == pytest.approx(tiny.optimum(planes, svm.C)[1], rel=1e-4)


@pytest.mark.parametrize("stars", STARS)
@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("seed", range(4))
def test_the_constrained_cut(stars, connectivity, seed):
    rng = np.random.default_rng(seed)
    image, strokes = rng.random((3, 4, 2)), np.full((3, 4), -1)
    strokes.flat[rng.choice(12, 3, replace=False)] = 1, 0, rng.choice([1, -1])
    w = np.array([3, -2, 0.05, 0.1])
    played = System(GridEnergy(tiny.FEATURES, connectivity, constraints=stars), w).start(
        image, strokes
    )
    options = feasible(played.problem)
    best = options[(tiny.joint_features(image, options, connectivity) @ w).argmin()]
    np.testing.assert_array_equal(played.labels, best)


@pytest.mark.parametrize("stars", STARS)
@pytest.mark.parametrize("seed", range(3))
def test_static_learning(stars, seed):
    images, masks, strokes = examples(seed)
    energy = GridEnergy(tiny.FEATURES, constraints=stars)
    svm = StructuredSVM(energy, C=5, tol=1e-5).fit(images, masks, strokes)
    problems = [start_problem(energy, *pair) for pair in zip(images, strokes, strict=True)]
    assert_optimal(svm, images, masks, problems)


@pytest.mark.parametrize("stars", STARS[:2])
@pytest.mark.parametrize("seed", range(4))
def test_learning_follows_the_forest(stars, seed):
    images, masks, strokes = examples(seed)
    energy = GridEnergy(tiny.FEATURES, constraints=stars)
    play = {"robot": "random", "brush_radius": 0, "n_strokes": 3, "random_state": seed}
    svm = DynamicSVM(energy, C=5, tol=1e-5, history="last", **play).fit(images, masks, strokes)
    final = [np.where(r >= 0, mask, -1) for r, mask in zip(svm.stroke_rounds_, masks, strict=True)]
    problems = [start_problem(energy, *pair) for pair in zip(images, final, strict=True)]
    assert_optimal(svm, images, masks, problems)


def test_a_sequential_star_trains_with_history_and_unlabelled_pixels():
    images, masks, strokes = examples(0)
    masks = [np.where(np.eye(*mask.shape, k=1), -1, mask) for mask in masks]
    energy = GridEnergy(tiny.FEATURES, constraints=[StarConvexity(sequential=True)])
    svm = DynamicSVM(energy, C=5, n_strokes=3, brush_radius=0).fit(images, masks, strokes)
    assert svm.certified_
    assert (np.diff(svm.objective_path_) != 0).any()


def test_a_centre_must_be_in_the_image():
    energy = GridEnergy(tiny.FEATURES, constraints=[StarConvexity(centres=[(5, 0)])])
    with pytest.raises(InputError, match=r"centre \(5, 0\) is outside"):
        StructuredSVM(energy).fit(*tiny.make_examples(0))
