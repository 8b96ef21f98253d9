"""Compare coordinate descent with the robots on the objective that all of them lower.

    python -m synthetic.descent

Every method marks one pixel of an image at a time, at the same price.
"""

import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from structlearn import DescentSVM, DynamicSVM, GridEnergy, progress
from structlearn.interaction import estimate
from structlearn.studies.dynamic import Settings, make_examples
from structlearn.studies.plots import plot_by_stroke, save_figure
from synthetic.tables import table

HERE, SEEDS = Path(__file__).parent, range(3)
SETTINGS, N_ROUNDS, PRICE = Settings(n_train=8, n_test=0, size=24), 30, 100


def learners(seed: int) -> dict[str, DescentSVM | DynamicSVM]:
    energy = GridEnergy(SETTINGS.features)
    play = {"brush_radius": 0, "n_strokes": N_ROUNDS, "history": "last", "random_state": seed}
    return {
        "descent": DescentSVM(energy, interaction_cost=PRICE, max_rounds=N_ROUNDS),
        **{
            robot: DynamicSVM(energy, robot=robot, interaction_cost=PRICE, **play)
            for robot in ("hamming", "center", "sensit", "random")
        },
    }


if __name__ == "__main__":
    paths: dict[str, list[np.ndarray]] = {}
    seconds: dict[str, float] = {}
    with progress.shown():
        for seed in SEEDS:
            examples = make_examples(SETTINGS, seed)
            for name, svm in learners(seed).items():
                start, path = time.perf_counter(), svm.fit(*examples).objective_path_
                seconds[name] = seconds.get(name, 0) + (time.perf_counter() - start) / len(SEEDS)
                padded = np.pad(path, (0, N_ROUNDS + 1 - len(path)), "edge")
                paths.setdefault(name, []).append(100 * padded / path[0])
    rows = [
        [name, "{:.1f} ± {:.1f}".format(*estimate(np.min(own, axis=1))), f"{seconds[name]:.1f}"]
        for name, own in paths.items()
    ]
    text = table(["Method", "Least objective, % of the static one", "Seconds"], rows)
    (HERE / "descent.md").write_text(
        f"Written by `python -m synthetic.descent`.\n\n{text}", "utf-8"
    )
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    means = {name: np.mean(own, axis=0) for name, own in paths.items()}
    plot_by_stroke(means, "Objective (% of the static one)", figure.add_subplot())
    save_figure(figure, HERE / "descent.png")
    print(text)
