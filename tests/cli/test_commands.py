import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from structlearn import GridEnergy, StructuredSVM, evaluate, load_model, load_system
from structlearn.cli import main
from structlearn.features import FEATURE_SETS
from structlearn.learning.line_search import trimap
from tests.folders import save, write_data_set

OWN_FEATURES = Path(__file__).parents[2] / "examples" / "features.py"


@pytest.fixture
def arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_data_set(tmp_path)


@pytest.fixture
def run(arrays, monkeypatch):
    """Run a command line, and return its error message or else 0."""

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["structlearn", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


def written(folder):
    return [np.array(Image.open(path)) / 255 for path in sorted(Path(folder).iterdir())]


def test_train_and_segment_do_what_python_does(run, arrays):
    images, masks, strokes = arrays
    assert run("train images masks --strokes strokes --C 0.1 --out new/model.json") == 0
    assert run("segment images --strokes strokes --system new/model.json --out found") == 0
    energy = GridEnergy(FEATURE_SETS["interactive"], connectivity=8, scale="rms")
    svm = StructuredSVM(energy, C=0.1).fit(images, masks, strokes)
    assert load_model("new/model.json").objective_ == pytest.approx(svm.objective_, rel=1e-3)
    assert np.mean(np.equal(written("found"), svm.predict(images, strokes))) > 0.99


def test_without_strokes_and_with_c_chosen(run, arrays, capsys):
    assert run("train images masks --out model.json") == 0
    assert capsys.readouterr().out.count("Held-out loss") == 5
    assert run("segment images --system model.json --out found") == 0
    assert np.mean(np.equal(written("found"), arrays[1])) > 0.9


def test_own_features_and_a_robot(run, arrays):
    line = "train images masks --strokes strokes --robot center --n-strokes 2 --C 1 --out m.json"
    assert run(line, "--features", OWN_FEATURES) == 0
    assert "near[object]" in json.loads(Path("m.json").read_text())["weight_names"]
    line = "segment images/0.png --strokes strokes/0.png --system m.json --out mask.png"
    assert "needs your feature 'vertical'" in run(line)
    assert run(line, "--features", OWN_FEATURES) == 0
    assert np.mean(np.array(Image.open("mask.png")) == 255 * arrays[1][0]) > 0.9


def test_a_bad_file_does_not_stop_the_rest(run, arrays):
    Path("images/2.png").write_text("no picture")
    assert "2.png: cannot be read" in run("segment images --strokes strokes --out found")
    assert len(written("found")) == 5
    expected = load_system("gscseq").start(arrays[0][0], arrays[2][0]).mask
    np.testing.assert_array_equal(written("found")[0], expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train absent masks --out m.json", "absent: no such folder"),
        ("train images masks --C many --out m.json", "--C must be auto or a positive number"),
        ("train images masks --C -1 --out m.json", "C must be a positive number"),
        ("train images masks --robot clever --out m.json", "robot must be one of"),
        ("train images masks --out images", "images: is a folder"),
        ("train images masks --out masks/0.png", "would be overwritten"),
        ("train images small --out m.json", "images/0.png: the mask has shape (2, 2)"),
        ("train images masks --features typo.py --out m.json", "typo.py, line 2: NameError"),
        ("train images masks --features minus.py --out m.json", "0.png: feature 'f' is negative"),
        ("segment images --strokes strokes --out images", "would be overwritten"),
        ("segment images/0.png --strokes masks/0.png --out a.png", "masks/0.png: its colours"),
        ("segment images/0.png --out a.jpg", "must end in .png"),
        ("segment images --system typo.py --out found", "typo.py: is not complete JSON"),
        ("train images masks --features grabcut --out m.json", "needs --strokes or --robot"),
        ("segment images/0.png --system gsc:geodesic=2 --out a.png", "geodesic must be from 0"),
        ("segment images/0.png --system rw:beta=high --out a.png", "rw: beta must be a number"),
        ("evaluate images masks --system gc --robot roi", "system 'gc': the robot 'roi' needs"),
        ("tune images masks --system bj --parameter beta --out m.json", "--parameter must be"),
        ("tune images masks --system bj --parameter rate=1,x --out m.json", "rate must be a"),
        ("tune images masks --system bj --under brush --out m.json", "needs --strokes"),
        ("reproduce stars --out images", "--data must be a folder with iseg/images"),
        ("reproduce figure99", "must be one of ['dynamic'"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(run, line, message):
    for index in range(6):
        save(Path(f"small/{index}.png"), np.eye(2))
    Path("typo.py").write_text("import math\nmaths.pi")
    Path("minus.py").write_text(
        "from structlearn.features import pairwise\n@pairwise\ndef f(x, p, q): return -1 - p[0]"
    )
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    error = run(line)
    assert message in error
    assert "\n" not in error
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_evaluate(run, arrays, capsys):
    line = "evaluate images masks --strokes strokes --system gcs --system gsc:paper --n-strokes 3"
    assert run(line, "--json", "--out", "report") == 0
    found = json.loads(capsys.readouterr().out)
    scores = evaluate({"": load_system("gsc", paper=True)}, *arrays, n_strokes=3)[""]
    assert found["gsc:paper"]["iou_by_stroke"] == pytest.approx(scores.iou_by_stroke)
    assert found["gsc:paper"]["effort"] == pytest.approx(scores.effort.mean())
    assert sorted(path.name for path in Path("report").iterdir()) == ["curves.png", "worst.png"]
    assert run(line) == 0
    change = found["gsc:paper"]["effort"] - found["gcs"]["effort"]
    assert capsys.readouterr().out.splitlines()[-1].split()[3] == f"{change:+.2f}"


@pytest.mark.parametrize("under", ["robot", "brush", "trimap"])
def test_tune_saves_the_best_value(run, arrays, under):
    images, masks, strokes = arrays
    line = "tune images masks --strokes strokes --system gsc --measure error --n-strokes 2"
    assert run(line, "--parameter", "smoothing=500,2,100", "--under", under, "--out", "m.json") == 0
    given = list(map(trimap, masks)) if under == "trimap" else strokes
    systems = {value: load_system("gsc", smoothing=value) for value in (500, 2, 100)}
    scores = evaluate(systems, images, masks, given, n_strokes=2 * (under == "robot"))
    best, saved = min(scores, key=lambda v: scores[v].error.mean()), load_system("m.json")
    assert saved.weights[1] == best
    assert saved.energy.constraints == systems[best].energy.constraints


def test_reproduce_dynamic(run):
    assert run("reproduce dynamic --seed 3 --out figure") == 0
    results = json.loads(Path("figure/results.json").read_text())
    assert list(results["weights"]) == ["unary", "ising", "contrast"]
    static, dynamic = results["static_error"], results["dynamic_error"]
    assert {len(curve) for curve in (static, dynamic, *results["weights"].values())} == {51}
    assert dynamic[50] < static[50] < static[0] <= dynamic[0]
    assert results["largest_gap"] <= 1e-3
    assert Image.open("figure/figure10.png").width > 1000


def fresh_process(line, *options):
    command = [sys.executable, *options, "-m", "structlearn", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_help_imports_nothing_heavy():
    log = fresh_process("--help", "-X", "importtime").stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "sklearn", "matplotlib"}


def test_a_second_segment_compiles_nothing(arrays):
    line = "segment images/0.png --strokes strokes/0.png --out mask.png"
    fresh_process(line)
    # numba's own record of compilations also sees those that bypass the cache.
    program = (
        "import atexit, runpy; from numba.core import event; seen = event.RecordingListener();"
        " event.register('numba:compile', seen); atexit.register(lambda: print(len(seen.buffer)));"
        " runpy.run_module('structlearn')"
    )
    second = subprocess.run(
        [sys.executable, "-c", program, *line.split()], capture_output=True, text=True, check=True
    )
    assert second.stdout.splitlines() == ["Wrote 1 mask(s) to mask.png", "0"]
