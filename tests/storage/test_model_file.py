import json
from pathlib import Path

import numpy as np
import pytest

from structlearn import (
    DynamicSVM,
    GridEnergy,
    HammingLoss,
    InputError,
    StructuredSVM,
    load_model,
    load_system,
)
from structlearn.features import FEATURE_SETS, load_features, unary
from structlearn.interaction import CenterRobot
from tests import tiny
from tests.folders import write_data_set

HERE = Path(__file__).parent


@pytest.fixture
def saved(tmp_path):
    svm = StructuredSVM(GridEnergy(tiny.FEATURES)).fit(*tiny.make_examples(0))
    svm.save(tmp_path / "model.json")
    return svm, tmp_path / "model.json"


def test_an_estimator_comes_back_whole(tmp_path):
    images, masks, strokes = write_data_set(tmp_path, 3)
    loss = HammingLoss(class_weight={1: 2.0}, per_area=True)
    energy = GridEnergy(FEATURE_SETS["interactive"], 8, loss, scale="rms")
    svm = DynamicSVM(energy, C=3, n_strokes=2, random_state=4).fit(images, masks, strokes)
    svm.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.coef_path_, svm.coef_path_)
    np.testing.assert_array_equal(loaded.predict(images, strokes), svm.predict(images, strokes))
    assert loaded.feature_names_ == svm.feature_names_
    np.testing.assert_array_equal(loaded.fit(images, masks, strokes).coef_, svm.coef_)


def test_the_range_of_wide_images_is_kept(tmp_path):
    images, masks = tiny.make_examples(0)
    wide = [(30_000 + 500 * image).astype(np.uint16) for image in images]
    svm = StructuredSVM(GridEnergy(tiny.FEATURES)).fit(wide, masks)
    svm.save(tmp_path / "model.json")
    system = load_system(tmp_path / "model.json", tiny.FEATURES)
    assert system.energy.intensity == (min(map(np.min, wide)), max(map(np.max, wide)))


def test_a_version_1_file_opens_whole(tmp_path):
    features = load_features(str(HERE.parents[1] / "examples" / "features.py"))
    content = json.loads((HERE / "version-1.json").read_text())
    svm = load_model(HERE / "version-1.json", features)
    assert svm.coef_.tolist() == content["weights"]
    assert svm.coef_path_.tolist() == content["estimator"]["results"]["coef_path_"]
    images, masks, strokes = write_data_set(tmp_path)
    assert np.mean(np.equal(svm.predict(images, strokes), masks)) > 0.9


def test_a_missing_or_edited_feature_is_caught(saved):
    _, path = saved
    with pytest.raises(InputError, match=r"model\.json: needs your feature 'similarity'"):
        load_system(path, [tiny.evidence])
    for edit in (
        lambda x: x - 0.501,
        lambda x: x[::-1] - 0.5,
        lambda x: x[..., 0],
        lambda x: 1 / 0,
    ):
        with pytest.raises(InputError, match="'evidence' no longer gives the values"):
            load_system(path, [unary(edit, name="evidence"), tiny.similarity])


def test_a_rewritten_feature_with_the_same_values_is_accepted(saved):
    svm, path = saved
    same = unary(lambda x: (2 * x.astype(np.float32) - 1) / 2, name="evidence")
    np.testing.assert_array_equal(load_system(path, [tiny.similarity, same]).weights, svm.coef_)


def test_a_robot_is_stored_by_name_alone(tmp_path):
    examples = tiny.make_examples(0)
    svm = DynamicSVM(GridEnergy(tiny.FEATURES), robot=CenterRobot(0), n_strokes=1).fit(*examples)
    svm.save(tmp_path / "model.json")
    with pytest.raises(InputError, match="only the name of 'CenterRobot'"):
        load_model(tmp_path / "model.json", tiny.FEATURES).fit(*examples)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_loads(saved, encoding):
    svm, path = saved
    path.write_text(path.read_text(), encoding, newline="\r\n")
    np.testing.assert_array_equal(load_system(path, tiny.FEATURES).weights, svm.coef_)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is not complete JSON"),
        (lambda text: "", "is not complete JSON"),
        (lambda text: "[1, 2]", "is not a structlearn model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has format version 2, newer"),
        (lambda text: text.replace('"weights": [', '"weights": [1,'), "is damaged at weights"),
        (lambda text: text.replace('"weights": [', '"weights": [NaN,'), "is damaged at weights.0"),
        (lambda text: text.replace('"connectivity": 4', '"connectivity": 5'), "connectivity"),
    ],
)
def test_damage_is_named(saved, damage, message):
    _, path = saved
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=f"model.json: {message}"):
        load_system(path, tiny.FEATURES)
