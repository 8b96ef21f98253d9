"""Run Figure 10 and its variations on ten seeds, and write results.md and seeds.png.

    python -m synthetic [--cache FOLDER]

Each finished run is kept in the cache, so an interrupted command goes on where it stopped.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from structlearn import progress
from structlearn.interaction import paired_difference
from structlearn.io import replacing
from structlearn.studies import dynamic
from structlearn.studies.dynamic import Settings
from structlearn.studies.plots import save_figure
from synthetic import hundred
from synthetic.tables import table

Runs = list[dict[str, Any]]

HERE, SEEDS, STROKES = Path(__file__).parent, range(10), (0, 10, 25, 50)
PAPER = "The paper's setting"
EXPERIMENTS = {
    PAPER: Settings(),
    "Alpha length 3.5, sharpness 5": Settings(alpha_length=3.5, sharpness=5),
    "Alpha length 3.5, sharpness 20": Settings(alpha_length=3.5),
    "Alpha length 7, sharpness 5": Settings(sharpness=5),
    "Alpha length 7, sharpness 100": Settings(sharpness=100),
    "The center robot": Settings(robot="center"),
    "100 weights": Settings(features=hundred.FEATURES),
}


def cached_runs(name: str, cache: Path) -> Runs:
    runs = []
    with progress.task(name) as report:
        for seed in SEEDS:
            report(seed / len(SEEDS), f"seed {seed}")
            path = cache / f"{name}, seed {seed}.json"
            if not path.exists():
                results = dynamic.run(seed, EXPERIMENTS[name]).results()
                with replacing(path) as file:
                    file.write(json.dumps(results).encode())
            runs.append(json.loads(path.read_text()))
    return runs


def errors(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Return the static and the dynamic errors, by seed and stroke."""
    static, learned = (np.array([run[f"{k}_error"] for run in runs]) for k in ("static", "dynamic"))
    return static, learned


def error_rows(name: str, runs: Runs) -> list[list[object]]:
    static, learned = errors(runs)
    change, spread = paired_difference(learned, static)
    means, wins = (static.mean(axis=0), learned.mean(axis=0)), (learned < static).sum(axis=0)
    return [
        [name, n, *(f"{m[n]:.2f}" for m in means), f"{change[n]:+.3f} ± {spread[n]:.3f}", wins[n]]
        for n in (STROKES if name == PAPER else (0, 50))
    ]


def weight_row(name: str, runs: Runs) -> list[object]:
    ends = np.array([list(run["weights"].values()) for run in runs])[..., [0, -1]]
    columns = [*ends.mean(axis=0), (ends[:, 2] / ends[:, 0]).mean(axis=0)]
    return [name, *(f"{first:.2f} → {last:.2f}" for first, last in columns)]


def report(results: dict[str, Runs]) -> str:
    error_table = table(
        ["Experiment", "Strokes", "Static", "Dynamic", "Difference", "Seeds where dynamic wins"],
        [row for name, runs in results.items() for row in error_rows(name, runs)],
    )
    weight_table = table(
        ["Experiment", "Unary", "Ising", "Contrast", "Contrast over unary"],
        [weight_row(name, runs) for name, runs in results.items() if len(runs[0]["weights"]) == 3],
    )
    gap = max(run["largest_gap"] for runs in results.values() for run in runs)
    return (
        "# Results on generated images\n\nWritten by `python -m synthetic`, from seeds 0 to 9."
        f" No round of training ended at a gap above {gap:.4f}.\n{dynamic.CAVEAT}\n\n"
        "## Test error, %\n\nThe difference is paired by seed, and given with its standard error."
        f"\n\n{error_table}\n## Mean weights, static → after 50 strokes\n\n{weight_table}"
    )


def figure(results: dict[str, Runs]) -> Figure:
    drawing = Figure(figsize=(10, 3.3), layout="constrained")
    names = [PAPER, "The center robot", "100 weights"]
    for ax, name in zip(drawing.subplots(1, 3, sharey=True), names, strict=True):
        static, learned = errors(results[name])
        ax.axhline(0, color="black", linewidth=0.6)
        ax.plot((learned - static).T, color="0.8", linewidth=0.8)
        ax.plot((learned - static).mean(axis=0), linewidth=2)
        ax.set(title=name, xlabel="Strokes", xmargin=0)
    drawing.axes[0].set_ylabel("Dynamic less static error (points)")
    drawing.supxlabel("Grey: one seed. Blue: the mean of ten.", fontsize="small", color="0.35")
    return drawing


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, default=Path("results/synthetic"))
    cache = parser.parse_args().cache
    cache.mkdir(parents=True, exist_ok=True)
    with progress.shown():
        results = {name: cached_runs(name, cache) for name in EXPERIMENTS}
    (HERE / "results.md").write_text(report(results), "utf-8")
    save_figure(figure(results), HERE / "seeds.png")
    print(report(results))
