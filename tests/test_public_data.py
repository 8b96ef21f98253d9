"""The learned energies beat their baselines on real images that they have not seen."""

import json
import sys

import pytest

from structlearn import GridEnergy, StructuredSVM, evaluate, load_system
from structlearn.cli import main
from structlearn.datasets import load_folders
from structlearn.features import FEATURE_SETS

pytestmark = pytest.mark.data


def learned(features, C, *examples):
    """Return the systems with and without edge terms."""
    systems = {}
    for name, kinds in {"edges": ("unary", "pairwise"), "pixels": ("unary",)}.items():
        kept = [feature for feature in FEATURE_SETS[features] if feature.kind in kinds]
        svm = StructuredSVM(GridEnergy(kept, 8, scale="rms"), C, n_jobs=-1).fit(*examples)
        assert svm.certified_
        systems[name] = svm.as_system()
    return systems


def test_iseg(data):
    folders = (data / "iseg" / name for name in ("images", "images-gt", "images-labels"))
    columns = load_folders(*folders)[:3]
    systems = learned("interactive", 0.01, *(column[1::3][:20] for column in columns))
    test = (column[2::3] for column in columns)
    scores = evaluate(systems | {"bj": load_system("bj")}, *test, n_strokes=0, n_jobs=-1)
    assert scores["edges"].iou.mean() > scores["pixels"].iou.mean() > scores["bj"].iou.mean()


def test_isbi2012(data):
    slices = load_folders(data / "isbi2012/images", data / "isbi2012/masks")
    systems = learned("automatic", 0.1, slices.images[:4], slices.masks[:4])
    scores = evaluate(systems, slices.images[4:10], slices.masks[4:10], n_strokes=0, n_jobs=-1)
    assert scores["edges"].error.mean() < scores["pixels"].error.mean() < 20


def test_gscseq_needs_fewer_strokes_than_bj(data):
    photos = load_folders(*(data / "iseg" / n for n in ("images", "images-gt", "images-labels")))
    systems = {name: load_system(name) for name in ("gscseq", "bj")}
    test = photos.subset(range(1, 151, 9))[:3]
    scores = evaluate(systems, *test, robot="gulshan", n_strokes=8, n_jobs=-1)
    assert scores["gscseq"].effort.mean() < scores["bj"].effort.mean()


def test_a_quick_study_resumes_from_its_cache(data, tmp_path, monkeypatch):
    def reproduce():
        line = ["reproduce", "visibility", "--quick", "--data", data, "--out", tmp_path]
        monkeypatch.setattr(sys, "argv", ["structlearn", *map(str, line)])
        with pytest.raises(SystemExit, match="0"):
            main()
        return json.loads((tmp_path / "results.json").read_text())

    first = reproduce()
    assert 0 < first["esc"]["2 stars"] < first["esc"]["1 star"]
    monkeypatch.setattr("structlearn.studies.visibility._centres", None)
    assert reproduce() == first
