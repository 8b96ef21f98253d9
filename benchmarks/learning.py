"""Time the learner beside its peers on one core, from the features' values to the weights."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.contenders import TOL, Task, fit_structlearn
from structlearn.datasets import Dataset
from structlearn.features import FEATURE_SETS, Feature, State
from structlearn.inference.lattice import Lattice, neighbour_offsets
from structlearn.studies.dynamic import Settings, make_examples
from synthetic import hundred

ROOT = Path(__file__).parents[1]
# Images, their side, and strokes.
SIZES = [(50, 40, 0), (50, 40, 50), (20, 160, 0), (20, 160, 10)]
N_PHOTOS, PHOTO_SHAPE = 10, (375, 500)


@dataclass(frozen=True)
class Contender:
    """The best of the settings counts: dlib's cache size, pystruct's inactive window."""

    python: str
    settings: Sequence[str]


@dataclass(frozen=True)
class Case:
    name: str
    features: Sequence[Feature]
    images: Sequence[Any]
    masks: Sequence[Any]
    n_strokes: int = 0
    strokes: Sequence[Any] | None = None
    C: float = 100


def generated(n_weights: int, n_images: int, size: int, n_strokes: int, seed: int) -> Case:
    settings = Settings(n_train=n_images, n_test=0, size=size)
    features = settings.features if n_weights == 3 else hundred.FEATURES
    name = f"{n_images} of {size}x{size}, {n_weights} weights, {n_strokes} strokes"
    return Case(name, features, *make_examples(settings, seed), n_strokes)


def cases(photos: Dataset | None, seed: int) -> Iterator[Case]:
    for size in SIZES:
        for n_weights in (3, 100):
            yield generated(n_weights, *size, seed)
    if photos is not None:
        alike = [k for k, mask in enumerate(photos.masks) if mask.shape == PHOTO_SHAPE]
        chosen = np.random.default_rng(seed).choice(alike, N_PHOTOS, replace=False)
        images, masks, strokes = photos.subset(chosen)[:3]
        # The peers know no unlabelled pixels.
        truth = [np.where(s >= 0, s, mask) > 0 for mask, s in zip(masks, strokes, strict=True)]
        floats = [image / 255 for image in images]
        for name in ("grabcut", "interactive"):
            title = f"{N_PHOTOS} photos, {name} features"
            yield Case(title, FEATURE_SETS[name], floats, truth, strokes=strokes, C=0.1)


def store(case: Case, path: Path) -> None:
    """Write the features' values, and the strokes and lower bounds from one run of structlearn."""
    shape = case.masks[0].shape
    ends = Lattice(shape, neighbour_offsets(2, 4)).edge_ends()
    strokes = np.array(case.strokes or np.full((len(case.masks), *shape), -1))

    def values(kind: str, sites: tuple[int, ...], *arguments: Any) -> Any:
        chosen = [feature for feature in case.features if feature.kind == kind]
        return [
            np.hstack(
                [
                    matrix
                    for f in chosen
                    for matrix in f.columns(sites, 2, x, *arguments, *[State(s)][: f.stateful])[1]
                ],
                dtype=np.float64,
            ).reshape(*sites, -1)
            for x, s in zip(case.images, strokes, strict=True)
        ]

    p, q = (np.ravel_multi_index(end, shape) for end in ends)
    arrays = {"unary": values("unary", shape), "edge": values("pairwise", p.shape, *ends)}
    arrays |= {"truth": case.masks, "rounds": np.minimum(strokes, 0), "p": p, "q": q, "C": case.C}
    np.savez(path, **arrays, optima=[])
    svm = fit_structlearn(Task(str(path)), case.n_strokes)
    optima = svm.objective_path_ * (1 - svm.gap_path_)
    np.savez(path, **arrays | {"rounds": svm.stroke_rounds_}, optima=optima)


def race(name: str, contender: Contender, task: Path, limit: int) -> dict[str, float] | None:
    """Return the quickest result. Once a setting runs out of time, no more are tried."""
    best = None
    for setting in contender.settings:
        program = "-W", "ignore::FutureWarning", "-m", "benchmarks.contenders"
        line = [contender.python, *program, name, str(task), str(limit), setting]
        done = subprocess.run(line, cwd=ROOT, stdout=subprocess.PIPE, check=False)
        if done.returncode == -signal.SIGALRM:
            break
        done.check_returncode()
        result = json.loads(done.stdout.splitlines()[-1])
        if result["excess"] > 2 * TOL:
            print(
                f"{name} {setting} ended {result['excess']:.1%} above the optimum", file=sys.stderr
            )
        if best is None or result["seconds"] < best["seconds"]:
            best = result
    return best


def run(photos: Dataset | None, seed: int, peers: Mapping[str, Contender], limit: int) -> None:
    """Print each solver's seconds, its megabytes beyond the inputs, and its time over ours."""
    contenders = {"structlearn": Contender(sys.executable, ["interior"]), **peers}
    print(f"\n{'Learning: s, MB, ratio':42}", *(f"{name:>22}" for name in contenders))
    with tempfile.TemporaryDirectory() as folder:
        task = Path(folder, "task.npz")
        store(generated(3, 3, 12, 1, seed), task.with_suffix(".tiny.npz"))
        for case in cases(photos, seed):
            store(case, task)
            ours, *theirs = (race(*pair, task, limit) for pair in contenders.items())
            cells = [
                f"{r['seconds']:8.3f}{r['megabytes']:6.0f}{r['seconds'] / ours['seconds']:7.1f}x"
                if r
                else f"{f'over {limit} s':>22}"
                for r in (ours, *theirs)
            ]
            print(f"{case.name:42}", *cells, flush=True)
