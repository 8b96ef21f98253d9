"""How systems do as a robot adds strokes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from structlearn.errors import check_count, naming
from structlearn.interaction.cases import Case, as_cases
from structlearn.interaction.play import Seed, example_seeds, results_of_play
from structlearn.interaction.robots import Robot, get_robot
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import Floats, Labels, as_truth
from structlearn.threads import threads


class Interactive(Protocol):
    def start(self, image: Any, strokes: ArrayLike | None = None) -> Segmentation: ...


class Estimate(NamedTuple):
    mean: Floats
    standard_error: Floats


@dataclass(frozen=True)
class Scores:
    """Percentages by image and by number of robot strokes, from 0, over the labelled pixels."""

    error: Floats
    iou: Floats

    @property
    def error_by_stroke(self) -> Floats:
        return self.error.mean(axis=0)

    @property
    def iou_by_stroke(self) -> Floats:
        return self.iou.mean(axis=0)


def evaluate(
    systems: Mapping[str, Interactive],
    images: Sequence[Any],
    masks: Sequence[ArrayLike],
    strokes: Sequence[ArrayLike | None] | None = None,
    *,
    robot: str | Robot = "center",
    n_strokes: int = 20,
    brush_radius: int = 4,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    names: Sequence[str] | None = None,
) -> dict[str, Scores]:
    """Let a robot add `n_strokes` to the given ones, on each image and with each system.

    The robot has the same seed for every system, so the `random` one makes the same strokes.
    """
    check_count("n_strokes", n_strokes, least=0)
    cases, robot = as_cases(images, masks, strokes, names), get_robot(robot, brush_radius)

    def score(job: tuple[Case, np.random.SeedSequence]) -> list[list[tuple[float, float]]]:
        case, seed = job
        curves = []
        with naming(case.name):
            for system in systems.values():
                segmentation = system.start(case.x, case.strokes)
                truth = as_truth(case.mask, segmentation.strokes.shape, segmentation.n_labels)
                results = results_of_play(segmentation, truth, robot, n_strokes, seed)
                curves.append([error_and_iou(labels, truth) for labels in results])
        return curves

    with threads(n_jobs) as workers:
        jobs = list(zip(cases, example_seeds(random_state, len(cases)), strict=True))
        table = np.array(workers.map(score, jobs, "Evaluating"))
    return {name: Scores(table[:, i, :, 0], table[:, i, :, 1]) for i, name in enumerate(systems)}


def error_and_iou(labels: Labels, truth: Labels) -> tuple[float, float]:
    """Return the percentage of wrong pixels, and the object's intersection over union."""
    labelled = truth >= 0
    wrong = np.count_nonzero((labels != truth) & labelled)
    found = np.count_nonzero((labels == truth) & (truth > 0))
    iou = 100 * found / (found + wrong) if found + wrong else 100.0
    return 100 * wrong / (np.count_nonzero(labelled) or 1), iou


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Return the mean of `first - second` along the first axis, and its standard error."""
    differences = np.subtract(first, second, dtype=np.float64)
    if len(differences) < 2:
        return Estimate(differences.mean(axis=0), np.full(differences.shape[1:], np.nan))
    return Estimate(differences.mean(axis=0), differences.std(0, ddof=1) / len(differences) ** 0.5)
