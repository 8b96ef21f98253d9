"""The static learner against cvxpy, with every constraint written out."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

from structlearn import GridEnergy, HammingLoss, InputError, StructuredSVM
from structlearn.datasets import make_gp_images
from structlearn.features import bias, contrast, filter_bank, ising, pairwise, unary
from tests import tiny

ENERGY = GridEnergy(tiny.FEATURES)
# Features are stored in float32, and cvxpy has a tolerance of its own.
SLOP = 1e-6


def assert_certified(svm, planes, **options):
    """The bounds enclose the true optimum, and the upper one holds at the returned weights."""
    _, best = tiny.optimum(planes, svm.C, **options)
    options.pop("nonnegative", None)
    reached = tiny.objective(svm.coef_, planes, svm.C, **options)
    assert svm.certified_
    assert svm.lower_bound_ <= best * (1 + SLOP) + 1e-9
    assert reached <= svm.objective_ * (1 + SLOP)
    assert svm.objective_ - svm.lower_bound_ <= svm.tol * svm.objective_


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("with_strokes", [False, True])
@pytest.mark.parametrize(("C", "tol"), [(0.1, 1e-3), (10, 1e-6), (1000, 1e-3), (1e5, 1e-5)])
def test_optimum_matches_cvxpy(seed, with_strokes, C, tol):
    images, masks = tiny.make_examples(seed)
    strokes = tiny.random_strokes(masks, seed) if with_strokes else [None] * len(masks)
    svm = StructuredSVM(ENERGY, C=C, tol=tol).fit(images, masks, strokes)
    assert_certified(svm, list(map(tiny.constraints, images, masks, strokes)))
    assert (svm.coef_[tiny.IS_EDGE] >= 0).all()


@pytest.mark.parametrize("master", ["interior", "osqp"])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_weights_match_cvxpy(master, connectivity):
    images, masks = tiny.make_examples(7)
    energy = GridEnergy(tiny.FEATURES, connectivity)
    svm = StructuredSVM(energy, C=5, tol=1e-7, master=master).fit(images, masks)
    planes = [
        tiny.constraints(x, y, connectivity=connectivity)
        for x, y in zip(images, masks, strict=True)
    ]
    np.testing.assert_allclose(svm.coef_, tiny.optimum(planes, 5)[0], atol=3e-3)


def test_an_edge_weight_that_would_be_negative_stays_at_zero():
    images, _ = tiny.make_examples(0)
    masks = [np.indices(image.shape[:2]).sum(axis=0) % 2 == 0 for image in images]
    planes = list(map(tiny.constraints, images, masks))
    assert tiny.optimum(planes, 10, nonnegative=np.zeros(4, bool))[0][2] < -0.1
    svm = StructuredSVM(ENERGY, C=10, tol=1e-6).fit(images, masks)
    assert_certified(svm, planes)
    assert 0 <= svm.coef_[2] < 1e-4


def test_weighted_loss_scaled_regulariser_and_sample_weights():
    images, masks = tiny.make_examples(3)
    loss = HammingLoss({1: 3.0}, lambda x, truth: 1 + np.indices(truth.shape)[1], per_area=True)
    weights = [1, 0, 2.5, 1]
    svm = StructuredSVM(GridEnergy(tiny.FEATURES, loss=loss, scale="rms"), C=20, tol=1e-5)
    svm.fit(images, masks, sample_weight=weights)
    used = [(images[k], masks[k]) for k in (0, 2, 3)]
    planes = [
        tiny.constraints(
            x, y, None, (1 + 2 * y) * (1 + np.indices(y.shape)[1]) / (y.sum() or y.size)
        )
        for x, y in used
    ]
    pixels = np.concatenate([(x - 0.5).reshape(-1, 2) for x, _ in used])
    steps = np.concatenate(
        [(np.diff(x, axis=a) ** 2).sum(-1).ravel() for x, _ in used for a in (0, 1)]
    )
    scale = np.sqrt([*(pixels**2).mean(axis=0), 1, np.exp(-8 * steps).mean()])
    assert_certified(svm, planes, scale=scale, weights=[1, 2.5, 1])


def test_a_stroke_that_contradicts_the_truth_overwrites_it():
    images, masks = tiny.make_examples(1)
    strokes = tiny.random_strokes([~mask for mask in masks], 1)
    svm = StructuredSVM(ENERGY, C=10, tol=1e-5).fit(images, masks, strokes)
    overwritten = [np.where(s >= 0, s, y) for s, y in zip(strokes, masks, strict=True)]
    assert_certified(svm, list(map(tiny.constraints, images, overwritten, strokes)))


@pytest.mark.parametrize("seed", range(5))
def test_unlabelled_pixels_are_latent(seed):
    """The result is a fixed point: optimal for the best completion under its own weights."""
    images, masks = tiny.make_examples(seed)
    partial = tiny.random_strokes(masks, seed, share=0.7)
    svm = StructuredSVM(ENERGY, C=10, tol=1e-6).fit(images, partial)
    planes = []
    for image, labels in zip(images, partial, strict=True):
        options = tiny.all_labellings(labels.shape, labels)
        completed = options[np.argmin(tiny.joint_features(image, options) @ svm.coef_)]
        planes.append(tiny.constraints(image, completed, None, labels >= 0))
    assert tiny.objective(svm.coef_, planes, 10) == pytest.approx(svm.objective_, rel=1e-5)


def test_edges_across_an_unlabelled_band_still_count():
    """Dropping the band would leave no cut edge, and nothing would hold the smoothing down."""
    images, masks = make_gp_images(6, 16, 0)
    images = [np.dstack([x[..., 0] + y, x[..., 1]]) for x, y in zip(images, masks, strict=True)]
    banded = [
        np.where((y != np.roll(y, 1, 0)) | (y != np.roll(y, 1, 1)), -1, y.astype(int))
        for y in masks
    ]
    svm = StructuredSVM(GridEnergy([*tiny.FEATURES, bias])).fit(images, banded)
    assert svm.score(images, masks) > 0.97


@pytest.mark.parametrize("factor", [1e-9, 1e-3, 1e3, 1e9])
@pytest.mark.parametrize("scale", [None, "rms"])
def test_features_of_any_size_get_a_true_certificate(factor, scale):
    images, masks = tiny.make_examples(2)
    features = [
        unary(lambda x: factor * tiny.evidence(x)),
        pairwise(lambda x, p, q: factor * tiny.similarity(x, p, q)),
    ]
    svm = StructuredSVM(GridEnergy(features, scale=scale), C=10).fit(images, masks)
    assert svm.certified_
    if scale == "rms":
        plain = StructuredSVM(GridEnergy(tiny.FEATURES, scale="rms"), C=10).fit(images, masks)
        assert svm.objective_ == pytest.approx(plain.objective_, rel=2e-3)
    else:
        planes = list(map(tiny.constraints, images, masks))
        reached = tiny.objective(svm.coef_ * factor, planes, 10, scale=1 / factor)
        assert reached <= svm.objective_ * (1 + SLOP)
        assert reached <= tiny.optimum(planes, 10, scale=min(1 / factor, 1e4))[1] * (1 + 2e-3)


@pytest.mark.parametrize(
    "masks",
    [[np.zeros((3, 3), bool)], [np.ones((1, 1), bool)], [np.eye(1, 6, dtype=bool)] * 2],
    ids=["one label", "one pixel", "one row"],
)
@pytest.mark.parametrize("value", [0.5, 0.9])
def test_degenerate_data(masks, value):
    images = [np.full((*mask.shape, 2), value) for mask in masks]
    svm = StructuredSVM(GridEnergy(tiny.FEATURES), C=10).fit(images, masks)
    assert_certified(svm, list(map(tiny.constraints, images, masks)))


def test_nothing_to_learn_when_every_pixel_is_marked():
    images, masks = tiny.make_examples(0)
    svm = StructuredSVM(ENERGY).fit(images, masks, [mask.astype(int) for mask in masks])
    assert (svm.objective_, svm.gap_, svm.certified_) == (0, 0, True)
    assert not svm.coef_.any()


@pytest.fixture(scope="module")
def larger():
    images, masks = make_gp_images(6, 110, 0, alpha_length=15)
    images = [x + 0.25 * y[..., None] for x, y in zip(images, masks, strict=True)]
    return GridEnergy([bias, filter_bank, ising, contrast], 8, scale="rms"), images, masks


def test_threads_give_the_same_result(larger):
    energy, images, masks = larger
    one, two = (StructuredSVM(energy, C=1, n_jobs=n).fit(images, masks) for n in (1, 2))
    np.testing.assert_array_equal(one.coef_, two.coef_)


def test_trace_records_bounds_that_close_in(larger):
    energy, images, masks = larger
    svm = StructuredSVM(energy, C=1).fit(images, masks)
    objective, lower, gap = (svm.trace_[key] for key in ("objective", "lower_bound", "gap"))
    assert len(objective) == svm.n_iter_ > 3
    assert (np.diff(objective) <= 0).all()
    assert (np.diff(lower) >= 0).all()
    np.testing.assert_allclose(gap, 1 - lower / objective)
    assert gap[-1] == svm.gap_ <= 1e-3


def test_stopping_early_warns_with_the_gap(larger):
    energy, images, masks = larger
    with pytest.warns(ConvergenceWarning, match=r"gap of 0\.\d+, above tol=0.001"):
        svm = StructuredSVM(energy, C=1, max_iter=5).fit(images, masks)
    assert (svm.n_iter_, svm.certified_) == (5, False)


def test_predictions_are_minimal_and_obey_strokes():
    images, masks = tiny.make_examples(4)
    strokes = tiny.random_strokes([~mask for mask in masks], 0)
    svm = StructuredSVM(ENERGY).fit(images, masks)
    predicted = svm.predict(images, strokes)
    for image, marks, labels in zip(images, strokes, predicted, strict=True):
        options = tiny.all_labellings(labels.shape, marks)
        best = options[np.argmin(tiny.joint_features(image, options) @ svm.coef_)]
        np.testing.assert_array_equal(labels, best)
    right = np.concatenate([(p == y).ravel() for p, y in zip(predicted, masks, strict=True)])
    assert svm.score(images, masks, strokes) == pytest.approx(right.mean())


def test_auto_picks_the_least_held_out_loss():
    images, masks = tiny.make_examples(0, [(6, 6)] * 9)
    svm = StructuredSVM(ENERGY, C="auto", tol=0.01).fit(images, masks)
    assert svm.cv_losses_[svm.C_] == min(svm.cv_losses_.values())
    wrong = 0
    for fold in range(3):
        train = [k for k in range(9) if k % 3 != fold]
        trial = StructuredSVM(ENERGY, C=svm.C_, tol=0.01)
        trial.fit([images[k] for k in train], [masks[k] for k in train])
        wrong += (1 - trial.score(images[fold::3], masks[fold::3])) * 3 * 36
    assert svm.cv_losses_[svm.C_] == pytest.approx(wrong / 9, abs=0.5)
    fixed = StructuredSVM(ENERGY, C=svm.C_, tol=0.01).fit(images, masks)
    np.testing.assert_array_equal(svm.coef_, fixed.coef_)


def test_scikit_learn_habits():
    images, masks = tiny.make_examples(0, [(4, 4), (3, 5)] * 3)
    svm = StructuredSVM(GridEnergy([*tiny.FEATURES, contrast.using(rates=(2,))]), C=3)
    with pytest.raises(NotFittedError):
        svm.predict(images)
    restored = pickle.loads(pickle.dumps(clone(svm).fit(images, masks)))
    assert restored.score(images, masks) == svm.fit(images, masks).score(images, masks)
    everything = [mask.astype(int) for mask in masks]
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(svm, {"C": [1, 10]}, cv=2).fit(images, masks, strokes=everything)
    assert search.best_score_ == 1
    with pytest.warns(UserWarning, match="enable_metadata_routing"):
        GridSearchCV(svm, {"C": [1]}, cv=2).fit(images, masks, strokes=everything)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"C": 0}, "C must be a positive number, got 0"),
        ({"C": "best"}, "C must be a positive number"),
        ({"tol": np.nan}, "tol must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"master": "daqp"}, r"master must be one of \['interior', 'osqp'\], got 'daqp'"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"energy": tiny.FEATURES}, "energy must be an Energy"),
    ],
)
def test_bad_settings_are_named(params, message):
    with pytest.raises(InputError, match=message):
        StructuredSVM(ENERGY).set_params(**params).fit(*tiny.make_examples(0))
