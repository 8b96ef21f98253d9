"""The experiments of Kohli et al. on photos: robots, line search and systems."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from structlearn.interaction import Scores
from structlearn.interaction.measures import with_error
from structlearn.learning.line_search import Line, default_grid, line_search
from structlearn.studies.lab import Lab, Report
from structlearn.studies.plots import plot_error_by_stroke

# Whether the robot adds its strokes, and whether a trimap replaces the first ones.
_TRAININGS: dict[str, dict[str, Any]] = {
    "dynamic brush": {},
    "static trimap": {"n_strokes": 0, "trimaps": True},
    "static brush": {"n_strokes": 0},
}
_START = {"smoothing": 0.1, "ising": 0.0, "rate": 1.0}
_BRACKETS = (
    "In brackets: the jackknife deviation of each value, and the standard error of Er."
    " The test uses the images that were tuned on."
)


def robots(lab: Lab) -> Report:
    """Figure 2d: five robots with GCS."""
    names = ("hamming", "center", "roi", "sensit", "random")
    scores = {name: lab.grabcut.scores("gcs", name, 3 if lab.quick else 20) for name in names}
    return _comparison(scores, "robot", "figure2d.png")


def searches(lab: Lab) -> Report:
    """Table 2 and Figure 8: GCA and GC, tuned in three ways and tested with the robot."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    rows, results = [["system and training", *_START, "test Er"]], {}
    for system, axes in zip(("gca", "gc"), figure.subplots(2, 3), strict=True):
        for training in _TRAININGS:
            best, lines = _tuned(lab, system, training)
            test = lab.grabcut.scores(system, "center", **best).er
            name = f"{system}, {training}"
            cells = [f"{line.best:g} ({line.jackknife_variance**0.5:.2g})" for line in lines]
            rows.append([name, *cells, with_error(test)])
            results[name] = {
                "best": best,
                "jackknife_variance": {line.parameter: line.jackknife_variance for line in lines},
                "leave_one_out_training_er": lines[-1].leave_one_out_error,
                "test_er": test.mean(),
            }
            for ax, line in zip(axes, lines, strict=True):
                _draw_line(ax, line, training)
                ax.set(title=system.upper(), xlabel=line.parameter, ylabel="Er in training")
    figure.axes[0].legend(frameon=False)
    return Report(results, rows, {"figure8.png": figure}, _BRACKETS)


def systems(lab: Lab) -> Report:
    """Figure 9: four systems with the center robot, GCA and GC as the robot tuned them."""
    tuned = {name: _tuned(lab, name, "dynamic brush")[0] for name in ("gca", "gc")}
    params: dict[str, Any] = {**tuned, "gcs": {}, "geo": {}}
    scores = {name: lab.grabcut.scores(name, "center", **own) for name, own in params.items()}
    return _comparison(scores, "system", "figure9.png")


def _tuned(lab: Lab, system: str, training: str) -> tuple[dict[str, Any], list[Line]]:
    def errors_of(params: dict[str, Any]) -> Any:
        return lab.grabcut.scores(system, "center", **_TRAININGS[training], **params).er

    grids = {name: default_grid(name, 3 if lab.quick else 30) for name in _START}
    return line_search(errors_of, _START, grids)


def _draw_line(ax: Any, line: Line, label: str) -> None:
    means = line.errors.mean(axis=1)
    (curve,) = ax.plot(line.values, means, label=label)
    spread = line.jackknife_variance**0.5
    ax.errorbar(line.best, means.min(), xerr=spread, fmt="o", color=curve.get_color())
    ax.set_xscale("symlog", linthresh=np.sort(line.values)[1])
    ax.set_xlim(min(line.values), max(line.values))


def _comparison(scores: dict[str, Scores], kind: str, file_name: str) -> Report:
    first = next(iter(scores.values()))
    rows = [[kind, "Er", "less the first's", "last error, %"]]
    for name, own in scores.items():
        cells = with_error(own.er), with_error(own.er - first.er, "+"), with_error(own.error[:, -1])
        rows.append([name, *cells])
    results = {
        name: {"er": own.er.mean(), "error_by_stroke": own.error_by_stroke}
        for name, own in scores.items()
    }
    figure = Figure(figsize=(5.5, 4), layout="constrained")
    plot_error_by_stroke(scores, figure.add_subplot())
    return Report(results, rows, {file_name: figure})
