"""The examples and their planes, behind the few questions that the learner asks of them."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from structlearn.energies import Energy, Violation, WeightSpace
from structlearn.errors import InputError
from structlearn.labels import Floats, Labels
from structlearn.learning.examples import Example
from structlearn.learning.master import Master
from structlearn.learning.planes import Planes
from structlearn.threads import Workers

_COMPLETION_ERROR = 0.1
# A model's bound may be off by this share of its terms' sizes, if it computes in float32.
_ROUNDING = 1e-5


class Probe(NamedTuple):
    """One pass at some weights: bounds on the objective there, and its slope."""

    upper: float
    lower: float
    slope: Floats


class TrainingSet:
    """Weights and planes cross this interface in the regulariser's units, `scale * w`."""

    def __init__(
        self,
        energy: Energy,
        space: WeightSpace,
        examples: Sequence[Example],
        C: float,
        workers: Workers,
    ) -> None:
        self.energy, self.space, self.C, self.workers = energy, space, C, workers
        self.examples = list(examples)
        self._n_repairable = 0
        self._planes = Planes(len(space.names))
        self._targets = np.array(workers.map(Example.target_features, examples), np.float64)
        self._refresh()

    def keep_labellings(self) -> None:
        """Store the present examples' labellings with their planes, to follow later strokes."""
        self._n_repairable = len(self.examples)

    def master(self) -> Master:
        planes = self._planes
        a = (planes.features - self._targets[planes.owners]) / self.space.scale
        return Master(a, planes.losses, planes.owners, self.costs, self.space.nonnegative)

    def probe(self, w: Floats, allowance: float, master: Master) -> Probe:
        """Find each example's most violated plane, and store those that `master` lacks.

        The bounds differ by at most `allowance`, if inference can be that exact. The upper one is
        infinite if inference gives no bound.
        """
        raw = w / self.space.scale
        gaps = self._shares(allowance)

        def answer(batch: slice) -> list[Violation]:
            return self.energy.most_violated(
                self._problems[batch], raw, self._losses[batch], gaps[batch]
            )

        answers = [found for batch in self.workers.map(answer, self._batches) for found in batch]
        labellings, *numbers = zip(*answers, strict=True)
        features, losses, misses = map(np.array, numbers)
        differences = features - self._targets
        heights = losses - differences @ raw
        if not np.isfinite(heights.sum()) or np.isnan(misses.sum()):
            name = self.examples[np.argmax(~np.isfinite(heights) | np.isnan(misses))].name
            raise InputError(
                f"{name}: the model gave a joint feature or bound that is not a number"
            )
        known, sizes = master.slacks(w), np.abs(features) @ np.abs(raw) + self._worst_losses
        refuted = np.minimum(misses, np.maximum(heights + misses, 0) - known) < -_ROUNDING * sizes
        if refuted.any():
            raise InputError(
                f"{self.examples[refuted.argmax()].name}: the model's lower bound is above the"
                " energy less loss of a labelling that it gave; does minimise subtract the loss?"
            )
        new = np.flatnonzero(heights > known)
        kept = (labellings[k] if k < self._n_repairable else None for k in new.tolist())
        self._planes.add(new, features[new], losses[new], kept)
        regulariser = w @ w / 2
        return Probe(
            regulariser + self.costs @ np.maximum(heights + np.maximum(misses, 0), 0),
            regulariser + self.costs @ np.maximum(heights, 0),
            -(self.costs * (heights > 0)) @ differences / self.space.scale,
        )

    def age_planes(self, multipliers: Floats) -> None:
        self._planes.age(multipliers > 0.01 * self.costs[self._planes.owners])

    def complete(self, w: Floats, least_gain: float) -> float:
        """Fill in the unlabelled truth under these weights, and return the objective's fall.

        The targets stay as they are unless it falls by more than `least_gain`.
        """
        raw = w / self.space.scale
        latent = [k for k, example in enumerate(self.examples) if example.is_latent]
        gaps = self._shares(_COMPLETION_ERROR * least_gain)

        def fill(k: int) -> tuple[Labels, Floats]:
            problem = self.examples[k].problem
            target = problem.complete(raw, self.examples[k].loss.truth, gaps[k])
            return target, problem.joint_feature(target)

        targets, features = zip(*self.workers.map(fill, latent), strict=True)
        gains = (self._targets[latent] - features) @ raw
        gain = float(self.costs[latent] @ np.maximum(gains, 0))
        if gain > least_gain:
            for row in np.flatnonzero(gains > 0):
                self.examples[latent[row]].target = targets[row]
                self._targets[latent[row]] = features[row]
        return gain

    def archive(self, earlier: Mapping[int, Example]) -> None:
        """Keep these examples' earlier states as examples of their own, planes and all."""
        planes, owners = self._planes, list(earlier)
        new_owner = np.full(len(self.examples), -1)
        new_owner[owners] = len(self.examples) + np.arange(len(owners))
        rows = np.flatnonzero(new_owner[planes.owners] >= 0)
        copies = planes.features[rows], planes.losses[rows], repeat(None, len(rows))
        planes.add(new_owner[planes.owners[rows]], *copies)
        self._targets = np.concatenate([self._targets, self._targets[owners]])
        self.examples += earlier.values()

    def follow_strokes(self, stroked: Sequence[int]) -> None:
        """Mend the planes of the examples that have new strokes."""
        planes = self._planes
        rows = planes.rows_by_owner(len(self.examples))

        def mend(k: int) -> None:
            example, own = self.examples[k], rows[k]
            stale = example.obey_strokes(self.energy) or example.problem.stateful
            stored = planes.labellings[own], planes.features[own], planes.losses[own]
            example.problem.repair(*stored, example.loss, stale)
            if stale:
                self._targets[k] = example.target_features()

        self.workers.map(mend, stroked, size=self.mean_size)
        self._refresh()

    def _shares(self, allowance: float) -> list[float]:
        """Split an error in the objective into an error in each example's energy."""
        return (allowance / (self.worst_risk or 1) * self._worst_losses).tolist()

    def _refresh(self) -> None:
        examples = self.examples
        weights = np.array([example.weight for example in examples], np.float64)
        self.costs = self.C * weights / weights.sum()
        self._problems = [example.problem for example in examples]
        self._losses = [example.loss for example in examples]
        self._worst_losses = np.array([loss.most for loss in self._losses])
        self.worst_risk = float(self.costs @ self._worst_losses)
        self.mean_size = sum(example.target.size for example in examples) / len(examples)
        self.is_latent = any(example.is_latent for example in examples)
        self._batches = self.workers.batches(len(examples), self.mean_size)
