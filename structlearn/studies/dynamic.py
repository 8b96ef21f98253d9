"""Static against dynamic learning on generated images: Figure 10 of Kohli et al."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from structlearn.datasets import make_gp_images
from structlearn.energies import GridEnergy
from structlearn.features import Feature, colour_log_ratio, contrast, ising, pairwise, unary
from structlearn.features.base import Image
from structlearn.inference.lattice import Index
from structlearn.interaction import Scores, evaluate, paired_difference
from structlearn.interaction.measures import with_error
from structlearn.learning import DynamicSVM
from structlearn.studies.lab import Lab, Report
from structlearn.studies.plots import plot_error_by_stroke, plot_samples, plot_weight_path

CAVEAT = "As in the paper, each image's colour mixtures are fitted on its truth, test images too."


@unary(name="unary")
def mixture_channel(image: Image) -> Image:
    return image[..., 3]


@pairwise(name="contrast")
def colour_contrast(image: Image, p: Index, q: Index) -> Any:
    return contrast(image[..., :3], p, q)


@dataclass(frozen=True)
class Settings:
    """The paper's experiment. Features see red, green, blue and the mixtures' log ratio."""

    features: Sequence[Feature] = (mixture_channel, ising, colour_contrast)
    n_train: int = 50
    n_test: int = 150
    size: int = 40
    alpha_length: float = 7
    sharpness: float = 20
    C: float = 100
    robot: str = "random"
    n_strokes: int = 50


@dataclass(frozen=True)
class Outcome:
    seed: int
    svm: DynamicSVM
    scores: dict[str, Scores]
    test_images: Sequence[Image]
    test_masks: list[Any]

    def results(self) -> dict[str, Any]:
        """Return errors in percent by number of strokes, and weights by round."""
        static, dynamic = self.scores["static"], self.scores["dynamic"]
        difference = paired_difference(dynamic.error, static.error)
        return {
            "seed": self.seed,
            "static_error": static.error_by_stroke.tolist(),
            "dynamic_error": dynamic.error_by_stroke.tolist(),
            "difference_standard_error": difference.standard_error.tolist(),
            "weights": dict(
                zip(self.svm.feature_names_, self.svm.coef_path_.T.tolist(), strict=True)
            ),
            "largest_gap": float(self.svm.gap_path_.max()),
            "caveat": CAVEAT,
        }

    def figure(self) -> Figure:
        figure = Figure(figsize=(11, 3.7), layout="constrained")
        errors, weights, samples = figure.subplots(1, 3)
        plot_error_by_stroke(self.scores, errors).set_title("(a) Test error", loc="left")
        plot_weight_path(self.svm, weights).set_title("(b) Weights in training", loc="left")
        plot_samples(self.test_images[:12], self.test_masks[:12], samples)
        samples.set_title("(c) Test images, objects outlined", loc="left")
        figure.supxlabel(f"Seed {self.seed}. {CAVEAT}", fontsize="small", color="0.35")
        return figure


def run(seed: int = 0, settings: Settings = Settings(), n_jobs: int | None = None) -> Outcome:
    """Train with the robot, and test the first round's weights against the last round's."""
    data_seed, train_seed, test_seed = np.random.default_rng(seed).spawn(3)
    images, masks = make_examples(settings, data_seed)
    train, test = slice(settings.n_train), slice(settings.n_train, None)
    play: dict[str, Any] = {"robot": settings.robot, "n_strokes": settings.n_strokes}
    energy = GridEnergy(settings.features, connectivity=4)
    svm = DynamicSVM(
        energy, settings.C, history="last", random_state=train_seed, n_jobs=n_jobs, **play
    )
    dynamic = svm.fit(images[train], masks[train]).as_system()
    systems = {"static": replace(dynamic, weights=svm.coef_path_[0]), "dynamic": dynamic}
    scores = evaluate(systems, images[test], masks[test], random_state=test_seed, **play)
    return Outcome(seed, svm, scores, [image[..., :3] for image in images[test]], masks[test])


def study(lab: Lab) -> Report:
    settings = Settings(n_train=10, n_test=30) if lab.quick else Settings()
    outcome = run(lab.seed, settings, lab.n_jobs)
    static, dynamic = (own.error for own in outcome.scores.values())
    rows = [["strokes", "static error, %", "dynamic", "difference (standard error)"]]
    for n in range(0, settings.n_strokes + 1, 10):
        means = (f"{errors[:, n].mean():.2f}" for errors in (static, dynamic))
        rows.append([str(n), *means, with_error(dynamic[:, n] - static[:, n], "+")])
    return Report(outcome.results(), rows, {"figure10.png": outcome.figure()}, CAVEAT)


def make_examples(
    settings: Settings, seed: int | np.random.Generator
) -> tuple[list[Image], list[Any]]:
    """Return the training and then the test images, with the log ratio as a channel, and masks."""
    colours, masks = make_gp_images(
        settings.n_train + settings.n_test,
        settings.size,
        seed,
        alpha_length=settings.alpha_length,
        sharpness=settings.sharpness,
    )
    return [
        np.dstack([image, colour_log_ratio(image, mask.astype(np.int8))])
        for image, mask in zip(colours, masks, strict=True)
    ], masks
