"""Coordinate descent over the weights and the marked pixels: section 7.3 of Kohli et al."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn import progress
from structlearn.energies import Energy
from structlearn.energies.grid_problem import GridProblem
from structlearn.energies.loss import site_weights
from structlearn.errors import InputError, check_choice, check_count, naming
from structlearn.inference.marginals import flip_cost
from structlearn.labels import Floats, Labels
from structlearn.learning.cutting_planes import CuttingPlanes, Pass
from structlearn.learning.dynamic import REDUCTIONS
from structlearn.learning.examples import Example
from structlearn.learning.svm import StructuredSVM


class DescentSVM(StructuredSVM):
    """Minimises Eq. 4, the static objective plus the interaction cost, with no robot.

    Each round marks or unmarks at most one pixel of each example, if that lowers the whole
    objective at the present weights, and solves again. It stops at a local minimum or after
    `max_rounds`. Given strokes stay. `interaction_cost` and `interaction_reduce` are as in
    `DynamicSVM`.

    Fitting also sets `strokes_`, and by round `coef_path_`, `objective_path_` and
    `interaction_path_`.
    """

    def __init__(
        self,
        energy: Energy,
        C: float = 100.0,
        *,
        interaction_cost: float | Callable[[Any, Labels], ArrayLike] = 1.0,
        interaction_reduce: Literal["max", "mean"] = "max",
        max_rounds: int = 50,
        tol: float = 1e-3,
        max_iter: int = 1000,
        master: Literal["interior", "osqp"] = "interior",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            energy, C, tol=tol, max_iter=max_iter, master=master, n_jobs=n_jobs, verbose=verbose
        )
        self.interaction_cost = interaction_cost
        self.interaction_reduce = interaction_reduce
        self.max_rounds = max_rounds

    def _check_params(self) -> None:
        super()._check_params()
        check_count("max_rounds", self.max_rounds, least=0)
        check_choice("interaction_reduce", self.interaction_reduce, REDUCTIONS)

    def _train(self, learner: CuttingPlanes, tol: float) -> list[tuple[Floats, Pass, float]]:
        training = learner.training
        training.keep_labellings()
        markers = [_Marker(example, self.interaction_cost) for example in training.examples]
        rounds = []
        with progress.task("Rounds") as report:
            while True:
                bounds, weights = learner.solve(tol), learner.weights
                paid = REDUCTIONS[self.interaction_reduce]([marker.paid() for marker in markers])
                rounds.append((weights, bounds, float(paid)))
                if len(rounds) > self.max_rounds:
                    return rounds
                report(len(rounds) / (self.max_rounds + 1), f"objective {bounds[0] + paid:.5g}")
                options = training.workers.map(
                    lambda marker, weights=weights: marker.moves(weights),  # type: ignore[misc]
                    markers,
                    size=training.mean_size,
                )
                chosen = _choose(options, training.costs, self.interaction_reduce)
                if not chosen.any():
                    return rounds
                moved = np.flatnonzero(chosen).tolist()
                for k in moved:
                    markers[k].toggle(options[k][chosen[k]].pixel)
                training.follow_strokes(moved)

    def _record(self, learner: CuttingPlanes, rounds: list[tuple[Floats, Pass, float]]) -> None:
        weights, bounds, paid = zip(*rounds, strict=True)
        self.coef_path_, self.interaction_path_ = np.array(weights), np.array(paid)
        self.objective_path_ = self.interaction_path_ + [b.objective for b in bounds]
        self.strokes_ = [example.problem.clamps.copy() for example in learner.training.examples]
        self._record_passes(learner, bounds)


class _Move(NamedTuple):
    """A pixel to mark or unmark, the change in the slack, and all the marks' price afterwards."""

    pixel: tuple[int, ...]
    change: float
    paid: float


class _Marker:
    """One example's marks."""

    def __init__(self, example: Example, price: float | Callable[[Any, Labels], ArrayLike]) -> None:
        problem = example.problem
        with naming(example.name):
            if not isinstance(problem, GridProblem) or problem.stateful:
                raise InputError("descent needs a GridEnergy whose terms do not follow the strokes")
            self._prices = site_weights(price, example.x, example.loss.truth, "interaction_cost")
        self._problem, self._loss, self._given = problem, example.loss, problem.clamps >= 0
        self._unmarked = problem.copy()

    def paid(self) -> float:
        return float(self._prices[self._problem.clamps >= 0].sum())

    def moves(self, w: Floats) -> list[_Move]:
        """Return no move, the best mark to add and the best to remove, for their price."""
        graph, truth = self._unmarked.graph(w, self._loss), self._loss.truth
        own, cost = (self._problem.clamps >= 0) & ~self._given, graph.cost.copy()
        graph.set_cost(own, np.where(truth[own], -np.inf, np.inf))
        least, wrong, paid = graph.energy, (graph.solve() != truth) & (truth >= 0), self.paid()

        def unmarking(pixel: tuple[int, ...]) -> float:
            with graph.trial():
                graph.set_cost(pixel, cost[pixel])
                return least + cost[pixel] * truth[pixel] - graph.energy

        moves = [stay := _Move((), 0, paid)]
        for where, sign in ((wrong, 1), (own, -1)):
            pixels = list(map(tuple, np.argwhere(where).tolist()))
            changes = [-flip_cost(graph, p) if sign > 0 else unmarking(p) for p in pixels]
            prices = self._prices[where]
            best = np.argmin(np.divide(changes, prices + 1e-9)) if pixels else None
            moves.append(
                stay
                if best is None
                else _Move(pixels[best], changes[best], paid + sign * prices[best])
            )
        return moves

    def toggle(self, pixel: tuple[int, ...]) -> None:
        strokes = self._problem.clamps.copy()
        strokes[pixel] = self._loss.truth[pixel] if strokes[pixel] < 0 else -1
        self._problem.update(strokes)


def _choose(options: list[list[_Move]], costs: Floats, reduce: str) -> NDArray[np.intp]:
    """Return each example's move, for the least objective in all; 0 unless that is a real fall.

    Under the maximum, a move can be free or useless alone, so each possible maximum is tried.
    """
    risks = costs[:, None] * [[move.change for move in own] for own in options]
    paid = np.array([[move.paid for move in own] for own in options])
    if reduce == "mean":
        plans = [(risks + paid / len(paid)).argmin(axis=1)]
    else:
        plans = [np.where(paid <= top, risks, np.inf).argmin(axis=1) for top in np.unique(paid)]
    rows, stay = np.arange(len(paid)), np.zeros(len(paid), np.intp)

    def objective(plan: NDArray[np.intp]) -> float:
        return float(risks[rows, plan].sum() + REDUCTIONS[reduce](paid[rows, plan]))

    best = min(plans, key=objective)
    return best if objective(best) < objective(stay) - 1e-9 * np.abs(risks).max() else stay
