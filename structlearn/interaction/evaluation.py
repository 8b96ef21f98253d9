"""How systems do as a robot adds strokes."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from structlearn.errors import InputError, check_count, naming
from structlearn.interaction.cases import Case, as_cases
from structlearn.interaction.measures import Scores, boundary_price, error_and_iou
from structlearn.interaction.play import Seed, example_seeds, results_of_play
from structlearn.interaction.robots import Robot, get_robot
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import as_truth
from structlearn.threads import threads


class Interactive(Protocol):
    def start(self, image: Any, strokes: ArrayLike | None = None) -> Segmentation: ...


def evaluate(
    systems: Mapping[str, Interactive],
    images: Sequence[Any],
    masks: Sequence[ArrayLike],
    strokes: Sequence[ArrayLike | None] | None = None,
    *,
    robot: str | Robot = "center",
    n_strokes: int = 20,
    brush_radius: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    names: Sequence[str] | None = None,
) -> dict[str, Scores]:
    """Let a robot add `n_strokes` to the given ones, on each image and with each system.

    The robot has the same seed for every system, so the `random` one makes the same strokes.
    """
    check_count("n_strokes", n_strokes, least=0)
    if not isinstance(systems, Mapping) or not all(hasattr(s, "start") for s in systems.values()):
        raise InputError("systems must map names to systems, from load_system or svm.as_system()")
    cases, robot = as_cases(images, masks, strokes, names), get_robot(robot, brush_radius)

    def score(job: tuple[Case, np.random.SeedSequence]) -> list[list[tuple[float, float, float]]]:
        case, seed = job
        prices = cache(lambda: boundary_price(case.x, truth))
        curves: list[list[tuple[float, float, float]]] = []
        for name, system in systems.items():
            with naming(f"{case.name}: system {name!r}"):
                segmentation = system.start(case.x, case.strokes)
                truth = as_truth(case.mask, segmentation.strokes.shape, segmentation.n_labels)
                before, cost = segmentation.strokes, 0.0
                curves.append([])
                for labels in results_of_play(segmentation, truth, robot, n_strokes, seed):
                    new, before = segmentation.strokes != before, segmentation.strokes
                    cost += prices()[new].mean() if new.any() else 0
                    curves[-1].append((*error_and_iou(labels, truth), cost))
        return curves

    with threads(n_jobs) as workers:
        jobs = list(zip(cases, example_seeds(random_state, len(cases)), strict=True))
        table = np.array(workers.map(score, jobs, "Evaluating"))
    return {name: Scores(*np.moveaxis(table[:, i], -1, 0)) for i, name in enumerate(systems)}
