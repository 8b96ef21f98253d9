"""Train and test through the command line on public data, with each run's time and peak memory.

    python -m benchmarks.accuracy DATA [--out FOLDER]

DATA holds `iseg` and `isbi2012`, as docs/development.md describes. Finished runs are kept in the
output folder and not repeated.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from structlearn.datasets import load_folders
from structlearn.datasets.folders import list_pictures
from structlearn.interaction import paired_difference
from structlearn.interaction.measures import error_and_iou
from structlearn.io import read_masks
from structlearn.labels import Floats


@dataclass(frozen=True)
class Split:
    name: str
    train: list[Path]
    test: list[Path]
    masks: Path
    strokes: Path | None
    # The options of each run of `train`. The first is compared with all the others.
    runs: list[str]


def splits(data: Path) -> list[Split]:
    photos, slices = list_pictures(data / "iseg/images"), data / "isbi2012/images"
    labels = data / "iseg/images-gt", data / "iseg/images-labels"
    micrographs = [slices / f"{index}.png" for index in range(30)]
    both = ["", "--no-edges"]
    return [
        Split("iseg-30", photos[1::3][:30], photos[::3], *labels, both),
        Split(
            "iseg-100",
            photos[1::3] + photos[2::3],
            photos[::3],
            *labels,
            [*both, "--C 0.01", "--C 0.01 --robot center"],
        ),
        Split(
            "isbi2012",
            micrographs[:20],
            micrographs[20:],
            data / "isbi2012/masks",
            None,
            [*both, "--C 0.1"],
        ),
    ]


def command(*arguments: object) -> dict[str, float]:
    """Run structlearn, and return its seconds and its peak memory in GiB."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "structlearn", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(line)}")
    return {"seconds": time.perf_counter() - start, "GiB": usage.ru_maxrss / 2**20}


def linked(paths: list[Path], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path.resolve())
    return folder


def compare(split: Split, folder: Path) -> None:
    train, test = linked(split.train, folder / "train"), linked(split.test, folder / "test")
    strokes = ["--strokes", split.strokes] if split.strokes else []
    truth, scores = load_folders(test, split.masks), []

    def report(title: str, system: object, remark: str) -> None:
        command("segment", test, *strokes, "--system", system, "--out", folder / "masks")
        found = read_masks([folder / "masks" / f"{Path(name).stem}.png" for name in truth.names])
        own: Floats = np.array(list(map(error_and_iou, found, truth.masks)))
        scores.append(own)
        columns = zip(own.mean(axis=0), *paired_difference(own, scores[0]), strict=True)
        cells = [f"{mean:6.2f} ({change:+6.2f} +/- {se:.2f})" for mean, change, se in columns]
        print(f"{title:32}", *cells, remark, sep="  ", flush=True)

    print(f"\n{split.name:32}  {'error, % (to the first)':24}  IoU, % (to the first)")
    for options in split.runs:
        model = folder / f"model{options.replace(' ', '')}.json"
        record = model.with_suffix(".cost")
        if not record.exists():
            cost = command("train", train, split.masks, *strokes, *options.split(), "--out", model)
            record.write_text(json.dumps(cost))
        cost = json.loads(record.read_text())
        C = json.loads(model.read_text())["estimator"]["results"]["C_"]
        report(
            f"train {options}", model, f"C {C:g}, {cost['seconds']:.0f} s, {cost['GiB']:.1f} GiB"
        )
    if strokes:
        for system in ("bj", "bj:smoothing=50", "bj:smoothing=50,rate=4"):
            report(system, system, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/accuracy"))
    arguments = parser.parse_args()
    for split in splits(arguments.data):
        compare(split, arguments.out / split.name)
