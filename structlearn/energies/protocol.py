"""What a model gives the learner. The energy of a labelling is `w . joint_feature(labels)`.

A new kind of model implements `Energy.bind`, `Problem.joint_feature` and `Problem.minimise`. The
other methods have general defaults, which a model overrides to be faster or to say more.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from structlearn.energies.loss import HammingLoss, Loss
from structlearn.features import State
from structlearn.labels import Floats, Labels, Shape, no_strokes, overlay


class Violation(NamedTuple):
    """A labelling of low energy less loss, and by how much at most it misses the least."""

    labelling: Any
    features: Floats
    loss: float
    gap: float


@dataclass(frozen=True)
class WeightSpace:
    """What the learner knows of the weights.

    The regulariser is `|scale * w|^2 / 2`. `gram` is the sum of `f f'` over a typical example's
    sites, with f the features that one site's label switches on. It is a hint that saves passes,
    and cannot change the optimum.
    """

    names: list[str]
    nonnegative: NDArray[np.bool_]
    scale: Floats
    gram: Floats | None = None


class Problem(ABC):
    """One example without its truth. It owns the example's caches and its minimiser."""

    stateful = False
    """Whether `joint_feature` depends on `state`."""

    constrained = False
    """Whether `minimise` rules out some labellings that agree with the clamps."""

    def __init__(self, shape: Shape, n_labels: int | None = None) -> None:
        self.shape, self.n_labels = tuple(shape), n_labels
        self.clamps = no_strokes(self.shape)
        self.state = State(self.clamps)

    @abstractmethod
    def joint_feature(self, labels: Labels) -> Floats:
        """Return the vector whose product with the weights is the labels' energy."""

    @abstractmethod
    def minimise(
        self, w: Floats, loss: Loss | None = None, gap: float = 0.0
    ) -> tuple[Labels, float]:
        """Minimise the energy, less the loss if one is given, subject to `self.clamps`.

        Return the labels and a lower bound on the least value, or `-inf` if none is known. Their
        value may exceed the bound by `gap`.
        """

    def predict(self, w: Floats) -> Labels:
        """Return the labels that users get."""
        return self.minimise(w)[0]

    def nearest_feasible(self, labels: Labels, weights: NDArray[np.float32]) -> Labels:
        """If `constrained`, return the allowed labelling whose changes to `labels` weigh least."""
        return labels

    def update(self, strokes: Labels, last_labels: Labels | None = None) -> bool:
        """Take all the strokes so far. Return whether stored joint features have gone stale."""
        self.state, self.clamps = self.state.after(strokes, last_labels), strokes
        return self.stateful

    def copy(self) -> Self:
        """Return a problem that can be updated and minimised apart from this one."""
        return copy.copy(self)

    def complete(self, w: Floats, labels: Labels, gap: float) -> Labels:
        """Return a labelling that agrees with a partial one, within `gap` of the least energy."""
        strokes, self.clamps = self.clamps, overlay(labels, self.clamps)
        try:
            return self.minimise(w, None, gap)[0]
        finally:
            self.clamps = strokes

    def most_violated(self, w: Floats, loss: Loss, gap: float) -> Violation:
        """Answer the learner's question. Only `repair` ever reads the labelling."""
        labels, bound = self.minimise(w, loss, gap)
        features, value = np.asarray(self.joint_feature(labels), np.float64), loss(labels)
        return Violation(np.array(labels), features, value, float(w @ features) - value - bound)

    def repair(
        self, labellings: NDArray[Any], features: Floats, losses: Floats, loss: Loss, stale: bool
    ) -> None:
        """Make stored labellings obey the clamps, and mend their features and losses, in place."""
        for row, labels in enumerate(labellings):
            obedient = overlay(labels, self.clamps)
            if stale or (obedient != labels).any():
                labels[...] = obedient
                features[row], losses[row] = self.joint_feature(labels), loss(labels)


class Energy(ABC):
    """A family of energies that are linear in their weights."""

    loss = HammingLoss()

    nonnegative: Sequence[int] = ()
    """The indices of the weights that must not be negative."""

    @abstractmethod
    def bind(self, x: Any) -> Problem:
        """Return the problem of labelling one input."""

    def adapted(self, X: Sequence[Any], Y: Sequence[Any]) -> "Energy":
        """Return the energy to train on these examples, with whatever it infers from them."""
        return self

    def check_alike(self, problem: Problem, first: Problem) -> None:  # noqa: B027
        """Raise an `InputError` if a problem's joint feature is laid out unlike the first's."""

    def weight_space(self, problems: Sequence[Problem]) -> WeightSpace:
        """Describe the weights, given the training set's problems."""
        count = len(problems[0].joint_feature(np.zeros(problems[0].shape, np.int8)))
        nonnegative = np.zeros(count, bool)
        nonnegative[list(self.nonnegative)] = True
        return WeightSpace([f"w{i}" for i in range(count)], nonnegative, np.ones(count))

    def most_violated(
        self, problems: Sequence[Problem], w: Floats, losses: Sequence[Loss], gaps: Sequence[float]
    ) -> list[Violation]:
        """Answer for a batch of problems at once, where Python's overhead would count."""
        return [
            problem.most_violated(w, loss, gap)
            for problem, loss, gap in zip(problems, losses, gaps, strict=True)
        ]
