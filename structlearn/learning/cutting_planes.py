"""The learner: cutting planes, held near the best weights so far, down to a certified gap.

The upper bound is the objective at the best weights, from inference's proven bounds. The lower
bound is the master's dual objective at feasible multipliers. Everything else here only chooses
where to ask next, so it can cost time but never truth.
"""

import math
from typing import NamedTuple

import numpy as np

from structlearn import progress
from structlearn.labels import Floats
from structlearn.learning.curvature import Curvature
from structlearn.learning.master import Master, Proximity, Solver
from structlearn.learning.training_set import Probe, TrainingSet

# Shares of the hope, which is the fall in the objective that the planes promise for a step.
_INFERENCE_ERROR, _MASTER_ERROR = 0.2, 0.2
# Shares of the tolerated gap: the hope below which a certificate is in sight, and the least hope
# of any step. The latter is above inference's error, so each pass gains or adds a plane.
_IN_SIGHT, _LEAST_HOPE = 0.95, 0.85
# How strongly the curvature holds a step back: at first, and the factors after each pass.
_FIRST_STIFFNESS, _LOOSEN, _TIGHTEN = 0.3, 0.6, 1.5


class Pass(NamedTuple):
    """The bounds on the optimum after one pass over the examples."""

    objective: float
    lower_bound: float

    @property
    def gap(self) -> float:
        return max(self.objective - self.lower_bound, 0) / self.objective if self.objective else 0.0


class CuttingPlanes:
    """Minimises `|w|^2 / 2 + C * mean(slack)`. It can go on after the training set has changed."""

    def __init__(self, training: TrainingSet, solver: Solver, max_iter: int) -> None:
        self.training, self._solver, self._max_iter = training, solver, max_iter
        self._best = np.zeros(len(training.space.names))
        self._curvature = Curvature(training)
        self.passes: list[Pass] = []
        self.has_bounds = True

    @property
    def weights(self) -> Floats:
        return self._best / self.training.space.scale

    def solve(self, tol: float) -> Pass:
        """Reach a relative gap of `tol`, or use up `max_iter` passes.

        Unlabelled truth is filled in between solves, until that gains less than `tol`. Solves are
        only as exact as the last such gain calls for.
        """
        training, last_pass = self.training, len(self.passes) + self._max_iter
        accuracy = max(tol, 0.03) if training.is_latent and not self.passes else tol
        with progress.task("Learning") as report:
            watch = _Watch(report, tol)
            while True:
                bounds = self._descend(accuracy, last_pass, watch)
                if not training.is_latent or len(self.passes) >= last_pass:
                    return bounds
                gain = training.complete(self._best, tol * bounds.objective)
                if accuracy <= tol and gain <= tol * bounds.objective:
                    return bounds
                accuracy = max(tol, min(accuracy, gain / (bounds.objective or 1)) / 2)

    def _descend(self, tol: float, last_pass: int, watch: "_Watch") -> Pass:
        training, master = self.training, self.training.master()
        upper, lower, stiffness = math.inf, 0.0, _FIRST_STIFFNESS
        w, hope = self._first_step(master, tol)
        last: tuple[Floats, Probe] | None = None
        is_stretched = False
        while True:
            probe = training.probe(w, _INFERENCE_ERROR * hope, master)
            self.has_bounds &= probe.upper < math.inf
            value = probe.upper if probe.upper < math.inf else probe.lower
            if last is not None:
                self._curvature.observe(w - last[0], probe.slope - last[1].slope)
                if is_stretched or upper - value > hope / 2:
                    stiffness *= _LOOSEN
                elif value > upper:
                    stiffness = min(stiffness * _TIGHTEN, 10)
            last = w, probe
            if value < upper:
                upper, self._best = value, w
            is_last, tolerated = len(self.passes) + 1 >= last_pass, tol * upper
            if upper - lower > tolerated:
                master = training.master()
                w, multipliers = self._step(master, stiffness, min(upper - lower, 3 * hope))
                hope, is_stretched = upper - master.value(w), False
                in_sight = hope < _IN_SIGHT * tolerated
                if in_sight or is_last or self._bound_is_cheap(master):
                    wanted = tolerated if in_sight or is_last else hope
                    far, far_multipliers = self._step(master, 0, min(upper - lower, wanted))
                    lower = max(lower, master.lower_bound(far_multipliers))
                if in_sight:
                    # Short steps no longer help: go far enough to refute the planes' own optimum.
                    multipliers = np.maximum(multipliers, far_multipliers)
                    least, most = _LEAST_HOPE * tolerated, upper - master.value(far)
                    if is_stretched := hope < min(least, most):
                        w = w + min((least - hope) / (most - hope), 1) * (far - w)
                training.age_planes(multipliers)
            self.passes.append(Pass(upper, lower))
            if upper - lower <= tolerated or is_last:
                return self.passes[-1]
            hope = max(hope, tolerated)
            watch(self.passes[-1], hope)

    def _first_step(self, master: Master, tol: float) -> tuple[Floats, float]:
        """Return the first weights to ask about, and the hope for them."""
        if not self.passes:
            return self._best, 0.03 * self.training.worst_risk
        before = master.value(self._best)
        w, _ = self._step(master, _FIRST_STIFFNESS, 10 * tol * before)
        return w, max(before - master.value(w), tol * master.value(w))

    def _step(self, master: Master, stiffness: float, excess: float) -> tuple[Floats, Floats]:
        if not (master.b > 0).any():
            # No labelling has a loss, and no solver would return the exact zero that is optimal.
            return np.zeros_like(self._best), np.zeros_like(master.b)
        near = Proximity(self._best, stiffness * self._curvature.matrix)
        accuracy = _MASTER_ERROR * excess / (3 if stiffness else 1)
        return self._solver(master, near, excess * (1 if stiffness else 5), accuracy)

    def _bound_is_cheap(self, master: Master) -> bool:
        """Say whether a second master takes little time beside a pass, to keep the record fresh."""
        n_sites = self.training.mean_size * len(master.costs)
        return n_sites > 2e5 + master.a.size * master.a.shape[1]


class _Watch:
    """Reports progress. The hope falls about geometrically, which gives the share that is done."""

    def __init__(self, report: progress.Report, tol: float) -> None:
        self._report, self._tol, self._share, self._count = report, tol, 0.0, 0

    def __call__(self, bounds: Pass, hope: float) -> None:
        self._count += 1
        reached = math.log(min(hope / bounds.objective, 1)) / math.log(min(self._tol, 0.5))
        self._share = max(self._share, 0.7 * reached**2)
        self._share += (1 - self._share) * 0.08 * reached**2
        remark = f"pass {self._count}, objective {bounds.objective:.5g}, gap {bounds.gap:.2%}"
        self._report(self._share, remark)
