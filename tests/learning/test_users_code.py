"""Mistakes in users' features, robots and models are caught, and change nothing of theirs."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from structlearn import (
    DynamicSVM,
    Energy,
    GridEnergy,
    InputError,
    StructuredSVM,
    evaluate,
    load_model,
    load_system,
)
from structlearn.features import bias, load_features, unary
from structlearn.interaction import dab
from structlearn.threads import threads
from tests import tiny
from tests.learning.test_own_model import ChainProblem, make_words


@pytest.mark.parametrize(
    "feature",
    [
        unary(lambda image: np.subtract(image, 1, out=image)),
        unary(lambda image, state: np.maximum(state.strokes, 0, out=state.strokes), state=True),
    ],
)
def test_a_feature_cannot_change_its_input(feature):
    with pytest.raises(InputError, match="read-only"):
        StructuredSVM(GridEnergy([feature])).fit(*tiny.make_examples(0))


def test_a_robot_cannot_change_the_truth():
    with pytest.raises(ValueError, match="read-only"):
        evaluate({"": load_system("bj")}, *tiny.make_examples(0), robot=lambda s, t, r: t.fill(0))


def test_the_callers_buffer_can_be_reused():
    (image,), (mask,) = tiny.make_examples(0, [(8, 8)], noise=0.01)
    segmentation = load_system("bj", smoothing=0).start(image)
    image[...] = 0
    segmentation.add(tiny.random_strokes([mask], 0, 0.5)[0])
    np.testing.assert_array_equal(segmentation.mask, mask)


def test_a_model_that_forgets_the_loss_gets_no_certificate():
    class Forgetful(ChainProblem):
        def minimise(self, w, loss=None, gap=0.0):
            return super().minimise(w)

    energy = type("Model", (Energy,), {"bind": lambda self, x: Forgetful(x)})()
    with pytest.raises(InputError, match="does minimise subtract the loss"):
        StructuredSVM(energy).fit(*make_words(0))


def test_features_on_raw_units_are_told_apart_in_a_file(tmp_path):
    above = unary(lambda image, level=0: image[..., 0] > level, name="above")
    features, (images, masks) = (
        [above.using(level=200), above.using(level=600)],
        tiny.make_examples(0),
    )
    svm = StructuredSVM(GridEnergy([*features, bias])).fit([1000 * x for x in images], masks)
    svm.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json", features[::-1]).energy_.features[:2] == features
    edited = unary(lambda image, level=0: image[..., 0] > level + 100, name="above")
    with pytest.raises(InputError, match="no longer gives"):
        load_model(tmp_path / "model.json", [features[0], edited.using(level=600)])


@pytest.mark.parametrize("centre", [-1, 16, 10**10])
def test_a_brush_off_the_image(centre):
    with pytest.raises(InputError, match="no brush"):
        dab(np.zeros((4, 4), bool), centre, 1)


def test_a_feature_file_imports_its_neighbours(tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("from structlearn.features import bias")
    (tmp_path / "mine.py").write_text("from neighbour_of_mine import bias")
    assert load_features(str(tmp_path / "mine.py")) == [bias]


def test_weightless_examples_keep_their_place():
    images, masks = tiny.make_examples(0)
    svm = DynamicSVM(GridEnergy(tiny.FEATURES), n_strokes=1)
    rounds = svm.fit(images, masks, sample_weight=[0, 1, 0, 1]).stroke_rounds_
    assert [np.shape(marks) for marks in rounds] == [(), (2, 4), (), (1, 5)]
    with pytest.raises(InputError, match="takes a list of images"):
        svm.predict(images[0])


def test_overlapping_work_restores_blas():
    with threadpool_limits(2):
        before, first, second = threadpool_info(), threads(1), threads(1)
        for step in (first.__enter__, second.__enter__):
            step()
        for work in (first, second):
            work.__exit__(None, None, None)
        assert threadpool_info() == before
