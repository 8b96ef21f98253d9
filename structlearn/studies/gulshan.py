"""The experiments of Gulshan et al. on effort, and the same measure of the shipped defaults."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from structlearn.interaction import Scores, estimate
from structlearn.interaction.measures import with_error
from structlearn.studies.lab import Lab, Report
from structlearn.studies.plots import plot_by_stroke
from structlearn.studies.visibility import occlusions
from structlearn.systems import SYSTEMS

_SMOOTHINGS, _SHARES = (50, 150), (0, 0.3, 0.9)
_N_SPLITS = 10


def stars(lab: Lab) -> Report:
    """Figure 12: the shape constraints on one energy, and the bound GSCseq(opt)."""
    names = ("pp", "bj", "esc", "gsc", "escseq", "gscseq")
    validated = {name: _validated(lab, name) for name in names}
    scores = {name: own for name, (own, _) in validated.items()}
    table = _by_share(lab)
    best = np.argmin([own.effort for own in table], axis=0)
    scores["gscseq(opt)"] = _chosen(table, best)
    report = _efforts(scores, "figure12.png")
    for name, (_, choices) in validated.items():
        report.results[name]["choices_by_split"] = choices
    return report


def methods(lab: Lab) -> Report:
    """Figure 13: GSCseq against shortest paths and the random walker."""
    names = ("sp-lig", "sp-ig", "sp-sig", "rw")
    others = {name: lab.iseg.scores(f"{name}:paper", "gulshan") for name in names}
    return _efforts({"gscseq": _validated(lab, "gscseq")[0], **others}, "figure13.png")


def geodesic_share(lab: Lab) -> Report:
    """Figure 11: each image's best geodesic share, by how hard its shape and its colours are."""
    efforts = np.array([own.effort for own in _by_share(lab)])
    is_best = efforts == efforts.min(axis=0)
    votes = is_best / is_best.sum(axis=0)
    hardness = {
        "shapes": occlusions(lab)[:, 0, 0],
        "colours": -lab.iseg.scores("bj:paper", "gulshan", 0, smoothing=0).iou[:, 0],
    }
    shapes, colours = (values > np.median(values) for values in hardness.values())
    figure, results = Figure(figsize=(6, 5), layout="constrained"), {}
    for (row, column), ax in np.ndenumerate(figure.subplots(2, 2, sharey=True)):
        name = f"{('hard', 'easy')[row]} shapes, {('easy', 'hard')[column]} colours"
        results[name] = votes[:, (shapes != row) & (colours == column)].sum(axis=1)
        ax.bar(list(map(str, _SHARES)), results[name])
        ax.set(title=name, xlabel="Best geodesic share", ylabel="Images")
    rows = [[name, *(f"{count:.1f}" for count in counts)] for name, counts in results.items()]
    header = ["images by best share", *map(str, _SHARES)]
    return Report(
        {"shares": _SHARES, **results},
        [header, *rows],
        {"figure11.png": figure},
        "Ties are shared.",
    )


def defaults(lab: Lab) -> Report:
    """Every named system's effort at its defaults, on the tuning fold and apart from it."""
    scores = {name: lab.iseg.scores(name, "gulshan") for name in SYSTEMS}
    report, is_tuned_on = (
        _efforts(scores, "defaults.png"),
        np.arange(len(lab.iseg.data.names)) % 3 == 0,
    )
    rows = [["effort", "fold 0 (tuned on)", "folds 1 and 2", "all"]]
    for name, own in scores.items():
        parts = own.effort[is_tuned_on], own.effort[~is_tuned_on], own.effort
        rows.append([name, *map(with_error, parts)])
        report.results[name]["effort_by_fold"] = [own.effort[k::3].mean() for k in range(3)]
    return Report(report.results, rows, report.figures)


def _validated(lab: Lab, name: str) -> tuple[Scores, list[dict[str, Any]]]:
    """Choose the parameters on a random half and test on the other, ten times.

    Return each image's mean curves over the splits that tested it, and each split's choice.
    """
    shares = [{"geodesic": share} for share in _SHARES[1:]] if name.startswith("gsc") else [{}]
    settings: list[Any] = [
        {"smoothing": value, **share} for value in _SMOOTHINGS for share in shares
    ]
    table = [lab.iseg.scores(f"{name}:paper", "gulshan", **setting) for setting in settings]
    efforts, rng = np.array([own.effort for own in table]), np.random.default_rng(lab.seed)
    n_images, choices, tested = efforts.shape[1], [], []
    for _ in range(_N_SPLITS // 2):
        # Each half validates once and is tested once, so all images count alike.
        halves = rng.permutation(n_images) % 2
        best = [int(efforts[:, halves == half].mean(axis=1).argmin()) for half in (0, 1)]
        choices += [settings[index] for index in best]
        tested.append(_chosen(table, np.array(best)[1 - halves]))
    return _Averaged(tested), choices


class _Averaged(Scores):
    """The mean of several scores. Effort is not linear in the IoU, so it is averaged apart."""

    def __init__(self, parts: list[Scores]) -> None:
        super().__init__(*np.mean([astuple(part) for part in parts], axis=0))
        self.parts = parts

    @property
    def effort(self) -> Any:
        return np.mean([part.effort for part in self.parts], axis=0)


def _by_share(lab: Lab) -> list[Scores]:
    names = ["escseq:paper", *(f"gscseq:paper,geodesic={share}" for share in _SHARES[1:])]
    return [lab.iseg.scores(name, "gulshan") for name in names]


def _chosen(table: list[Scores], choices: Any) -> Scores:
    """Take each image's scores from the run that `choices` names."""
    arrays = np.array([astuple(own) for own in table])
    return Scores(*arrays[choices, :, np.arange(len(choices))].swapaxes(0, 1))


def _efforts(scores: Mapping[str, Scores], file_name: str) -> Report:
    first_name, first = next(iter(scores.items()))
    rows, results = [["system", "effort", f"less {first_name}'s"]], {}
    for name, own in scores.items():
        rows.append([name, with_error(own.effort), with_error(own.effort - first.effort, "+")])
        mean, error = estimate(own.effort)
        results[name] = {
            "effort": mean,
            "standard_error": error,
            "iou_by_stroke": own.iou_by_stroke,
        }
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    whole, band, relative = figure.subplots(1, 3)
    curves = {name: own.iou_by_stroke for name, own in scores.items()}
    plot_by_stroke(curves, "IoU (%)", whole)
    plot_by_stroke(curves, "IoU (%), in the band that counts", band).set_ylim(85, 98)
    changes = {name: curve - first.iou_by_stroke for name, curve in curves.items()}
    plot_by_stroke(changes, f"IoU less {first_name}'s", relative)
    for ax in (band, relative):
        ax.get_legend().remove()
    return Report(results, rows, {file_name: figure})
