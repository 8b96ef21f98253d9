"""A training example: a problem together with the truth that the problem never sees."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structlearn.energies import Energy, Loss, Problem
from structlearn.errors import InputError, naming
from structlearn.interaction.cases import Case
from structlearn.labels import Floats, Labels, as_truth, overlay
from structlearn.systems.system import start_problem


@dataclass(eq=False)
class Example:
    """`target` is the truth with its unlabelled places filled in: the labelling learned towards."""

    name: str
    x: Any
    problem: Problem
    loss: Loss
    target: Labels
    weight: float
    is_latent: bool

    @classmethod
    def bind(cls, energy: Energy, case: Case, weight: float) -> "Example":
        with naming(case.name):
            problem = start_problem(energy, case.x, case.strokes)
            truth = overlay(as_truth(case.mask, problem.shape, problem.n_labels), problem.clamps)
            unlabelled = truth < 0
            if unlabelled.all():
                raise InputError("the mask has no labelled pixel")
            is_latent = bool(unlabelled.any())
            target = _nearest_labels(truth) if is_latent else truth
            loss = energy.loss.bind(case.x, truth)
        return cls(case.name, case.x, problem, loss, target, weight, is_latent)

    def copy(self) -> "Example":
        return replace(self, problem=self.problem.copy())

    def frozen(self) -> "Example":
        """Return a copy that will get no more strokes, and so can forget its features' cache."""
        other = self.copy()
        other.problem.state = replace(other.problem.state, cache={})
        return other

    def target_features(self) -> Floats:
        return self.problem.joint_feature(self.target)

    def obey_strokes(self, energy: Energy) -> bool:
        """Let the strokes overwrite the truth, so that it stays feasible. Say whether any did."""
        clamps, truth = self.problem.clamps, self.loss.truth
        if not np.count_nonzero((clamps != truth) & (clamps >= 0)):
            return False
        self.loss = energy.loss.bind(self.x, overlay(truth, clamps))
        self.target = overlay(self.target, clamps)
        return True


def _nearest_labels(truth: Labels) -> Labels:
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(truth < 0, return_distances=False, return_indices=True)
    return truth[tuple(nearest)]
