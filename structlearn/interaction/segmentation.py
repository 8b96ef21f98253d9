"""A segmentation, and the edits that a person or a robot makes to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn.energies import Problem
from structlearn.errors import InputError
from structlearn.features import State
from structlearn.labels import UNLABELLED, Floats, Labels, as_strokes, overlay, read_only


@dataclass(slots=True)
class _Step:
    before: State
    state: State
    labels: Labels | None = None


class Segmentation:
    """One input's strokes and the labels that follow from them, computed when first asked for.

    It takes over a problem that has had its first `update`. With `undoable=False` it keeps no
    earlier steps.
    """

    def __init__(self, problem: Problem, weights: Floats, undoable: bool = True) -> None:
        self.problem, self.weights, self._undoable = problem, weights, undoable
        self._steps = [_Step(State(problem.state.last_strokes), problem.state)]  # type: ignore[arg-type]
        self._undone: list[_Step] = []

    @property
    def n_labels(self) -> int | None:
        return self.problem.n_labels

    @property
    def strokes(self) -> Labels:
        """All the strokes so far, with -1 where there is none."""
        return self._steps[-1].state.strokes

    @property
    def labels(self) -> Labels:
        step = self._steps[-1]
        if step.labels is None:
            step.labels = read_only(self.current_problem().predict(self.weights))
        return step.labels

    @property
    def mask(self) -> NDArray[np.bool_]:
        """True on the object."""
        return self.labels > 0

    def add(self, strokes: ArrayLike) -> None:
        """Add strokes: -1 where nothing is new. They replace earlier ones that they cover."""
        new = as_strokes(strokes, self.problem.shape, self.n_labels)
        self._edit(overlay(self._steps[-1].state.strokes, new))

    def erase(self, where: ArrayLike) -> None:
        """Remove the strokes under a boolean array."""
        where = np.asarray(where)
        if where.dtype != bool or where.shape != self.problem.shape:
            raise InputError(
                f"erase takes a boolean array of shape {self.problem.shape},"
                f" got {where.dtype} of shape {where.shape}"
            )
        self._edit(np.where(where, UNLABELLED, self.strokes))

    def undo(self) -> bool:
        """Take back the last edit. Return False if there is none."""
        if len(self._steps) == 1:
            return False
        self._undone.append(self._steps.pop())
        return True

    def redo(self) -> bool:
        """Make the last undone edit again. Return False if there is none."""
        if not self._undone:
            return False
        self._steps.append(self._undone.pop())
        return True

    def reweigh(self, weights: Floats) -> None:
        """Use other weights from now on."""
        self.weights = weights
        for step in self._steps + self._undone:
            step.labels = None

    def current_problem(self) -> Problem:
        """Return the problem under the present strokes, which an undo does not bring about."""
        step = self._steps[-1]
        if self.problem.state is not step.state:
            self._update(step.before, step.state.strokes, step.state.last_labels)
            step.state = self.problem.state
        return self.problem

    def _edit(self, strokes: Labels) -> None:
        before = self._steps[-1].state
        self._update(before, strokes, self.labels if self.problem.stateful else None)
        step = _Step(before, self.problem.state)
        self._steps = [*self._steps, step] if self._undoable else [step]
        self._undone = []

    def _update(self, before: State, strokes: Labels, last_labels: Labels | None) -> None:
        current, self.problem.state = self.problem.state, before
        try:
            self.problem.update(strokes, last_labels)
        except BaseException:
            self.problem.state = current
            raise
