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
    """`target` is the labelling learned towards: the truth, filled in and made feasible.

    `loss` counts from the target, and `true_loss` from the truth. Only a constraint parts them.
    """

    name: str
    x: Any
    problem: Problem
    true_loss: Loss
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
            example = cls(case.name, case.x, problem, loss, loss, target, weight, is_latent)
            example._obey_constraints(energy)
        return example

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
        """Let the strokes overwrite the truth, to keep it feasible. Say if the target moved."""
        clamps, truth = self.problem.clamps, self.true_loss.truth
        contradicted = bool(np.count_nonzero((clamps != truth) & (clamps >= 0)))
        if contradicted:
            self.loss = self.true_loss = energy.loss.bind(self.x, overlay(truth, clamps))
            self.target = overlay(self.target, clamps)
        self._obey_constraints(energy)
        return contradicted or self.problem.constrained

    def _obey_constraints(self, energy: Energy) -> None:
        if self.problem.constrained:
            truth, weights = self.true_loss.truth, self.true_loss.weights
            self.target = self.problem.nearest_feasible(overlay(self.target, truth), weights)
            self.loss = energy.loss.bind(self.x, np.where(truth < 0, truth, self.target))


def _nearest_labels(truth: Labels) -> Labels:
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(truth < 0, return_distances=False, return_indices=True)
    return truth[tuple(nearest)]
