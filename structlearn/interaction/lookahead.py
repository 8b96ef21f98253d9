"""Robots that know the system: they try strokes on its cut before they choose one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from structlearn.energies.grid_problem import GridProblem
from structlearn.errors import InputError
from structlearn.inference import GridGraph
from structlearn.inference.grid import Mask
from structlearn.inference.marginals import least_certain
from structlearn.interaction.brush import dab
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import Labels, overlay


@dataclass(frozen=True)
class SensitivityRobot:
    """Puts the brush on the unmarked pixel whose two min-marginals are closest."""

    radius: int = 4

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        centre = least_certain(_cut_of(segmentation, "sensit")[1], truth >= 0)
        return None if centre is None else dab(truth, centre, self.radius)


@dataclass(frozen=True)
class InfluenceRobot:
    """Puts the brush where it changes the most pixels."""

    radius: int = 4

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        before, trials = segmentation.mask, _trials(segmentation, truth, self.radius, "roi")
        best = max(trials, key=lambda trial: np.count_nonzero(trial[1] != before), default=None)
        return None if best is None else best[0]


@dataclass(frozen=True)
class HammingRobot:
    """Puts the brush where it leaves the fewest wrong pixels."""

    radius: int = 4

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        # An unlabelled pixel is never right, which adds the same to every trial.
        trials = _trials(segmentation, truth, self.radius, "hamming")
        best = max(trials, key=lambda trial: np.count_nonzero(trial[1] == truth), default=None)
        return None if best is None else best[0]


def _trials(
    segmentation: Segmentation, truth: Labels, radius: int, robot: str
) -> Iterator[tuple[Labels, Mask]]:
    """Yield each dab that covers a wrong pixel, with its result. No other dab changes the cut."""
    from scipy.ndimage import maximum_filter

    problem, graph = _cut_of(segmentation, robot)
    wrong = ((graph.solve() != truth) | (segmentation.labels != truth)) & (truth >= 0)
    for centre in np.flatnonzero(maximum_filter(wrong, 2 * radius + 1) & (truth >= 0)).tolist():
        strokes = dab(truth, centre, radius)
        where = np.unravel_index(np.flatnonzero(strokes >= 0), truth.shape)
        if wrong[where].any():
            with graph.trial():
                graph.set_cost(where, -np.inf if truth.item(centre) else np.inf)
                mask = graph.solve()
            cleanup = problem.energy.cleanup
            yield strokes, cleanup(mask, overlay(problem.clamps, strokes)) if cleanup else mask


def _cut_of(segmentation: Segmentation, robot: str) -> tuple[GridProblem, GridGraph]:
    problem = segmentation.current_problem()
    if not isinstance(problem, GridProblem):
        raise InputError(f"the robot {robot!r} works only with a GridEnergy")
    if moving := problem.moving_parts():
        raise InputError(
            f"the robot {robot!r} needs a cut that strokes only clamp, as in gcs, but"
            f" {moving[0]} changes with every stroke"
        )
    graph = problem.graph(segmentation.weights)
    graph.solve()
    return problem, graph
