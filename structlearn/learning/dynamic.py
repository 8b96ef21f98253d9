"""The structured SVM with a robot user in the loop: Eq. 5 of Kohli et al."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn import progress
from structlearn.energies import Energy
from structlearn.energies.loss import site_weights
from structlearn.errors import InputError, check_choice, check_count, naming
from structlearn.interaction import Robot, Segmentation, get_robot
from structlearn.interaction.play import Seed, example_seeds, play, results_of_play
from structlearn.labels import Floats, Labels
from structlearn.learning.cutting_planes import CuttingPlanes, Pass
from structlearn.learning.examples import Example
from structlearn.learning.svm import StructuredSVM

REDUCTIONS: dict[str, Callable[..., Floats]] = {"max": np.max, "mean": np.mean}


class DynamicSVM(StructuredSVM):
    """Solves, lets a robot add a stroke to each example, and solves again, `n_strokes` times.

    robot: a name such as "random" or "center", or a function `(segmentation, truth, rng)`.
    brush_radius: a named robot's brush, if not its own.
    history: "last" learns from the newest strokes alone, as in the paper. "all" keeps every earlier
        round as examples too, so that one set of weights serves the first stroke and the last.
    interaction_cost: the price of a marked pixel, or a function `(x, truth)` that gives each one's.
        It adds to `objective_path_` and so decides `best_round_`; it cannot change the weights.
    interaction_reduce: charge for the "max" or the "mean" over the examples.

    The other parameters and attributes are `StructuredSVM`'s, for the last round. Fitting also sets
    `coef_path_`, `objective_path_`, `interaction_path_` and `gap_path_`, each with an entry per
    round from the static one on, and `stroke_rounds_`: per example, the round that first marked
    each pixel, with 0 for a given stroke and -1 for never.
    """

    def __init__(
        self,
        energy: Energy,
        C: float | Literal["auto"] = 100.0,
        *,
        robot: str | Robot = "center",
        n_strokes: int = 20,
        brush_radius: int | None = None,
        history: Literal["all", "last"] = "all",
        interaction_cost: float | Callable[[Any, Labels], ArrayLike] = 0.0,
        interaction_reduce: Literal["max", "mean"] = "max",
        random_state: Seed = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        master: Literal["interior", "osqp"] = "interior",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            energy, C, tol=tol, max_iter=max_iter, master=master, n_jobs=n_jobs, verbose=verbose
        )
        self.robot = robot
        self.n_strokes = n_strokes
        self.brush_radius = brush_radius
        self.history = history
        self.interaction_cost = interaction_cost
        self.interaction_reduce = interaction_reduce
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        get_robot(self.robot, self.brush_radius)
        check_count("n_strokes", self.n_strokes, least=0)
        check_choice("history", self.history, ("all", "last"))
        check_choice("interaction_reduce", self.interaction_reduce, REDUCTIONS)

    def _train(self, learner: CuttingPlanes, tol: float) -> "_Rounds":
        training, robot = learner.training, get_robot(self.robot, self.brush_radius)
        training.keep_labellings()
        seeds = example_seeds(self.random_state, len(training.examples))
        players = [
            _Player(
                example, robot, seed, self.interaction_cost, self.history == "all", self.n_strokes
            )
            for example, seed in zip(training.examples, seeds, strict=True)
        ]
        rounds = _Rounds(players)
        with progress.task("Rounds") as report:
            rounds.add(learner, learner.solve(tol))
            for done in range(1, self.n_strokes + 1):
                share = done / (self.n_strokes + 1)
                # With every round kept, each has more examples than the one before.
                report(share**1.5 if self.history == "all" else share, f"stroke {done}")
                weights = learner.weights
                moved = training.workers.map(
                    lambda player, weights=weights: player.take_turn(weights),  # type: ignore[misc]
                    players,
                    size=training.mean_size,
                )
                stroked = [k for k, has_moved in enumerate(moved) if has_moved]
                if self.history == "all":
                    training.archive({k: players[k].earlier for k in stroked})
                training.follow_strokes(stroked)
                is_same = not stroked and self.history == "last"
                rounds.add(learner, rounds.bounds[-1] if is_same else learner.solve(tol))
        return rounds

    def _results(
        self, segmentation: Segmentation, truth: Labels, seed: np.random.SeedSequence
    ) -> Iterable[Labels]:
        robot = get_robot(self.robot, self.brush_radius)
        return results_of_play(segmentation, truth, robot, self.n_strokes, seed)

    def _record(self, learner: CuttingPlanes, rounds: "_Rounds") -> None:
        self.coef_path_ = np.array(rounds.weights)
        self.gap_path_ = np.array([bounds.gap for bounds in rounds.bounds])
        self.stroke_rounds_ = [player.stroke_rounds() for player in rounds.players]
        costs = [player.interaction_costs() for player in rounds.players]
        self.interaction_path_ = REDUCTIONS[self.interaction_reduce](costs, axis=0)
        self.objective_path_ = self.interaction_path_ + [b.objective for b in rounds.bounds]
        self.best_round_ = int(self.objective_path_.argmin())
        self._record_passes(learner, rounds.bounds)


class _Player:
    """One example's robot, and the marks that it has made."""

    def __init__(
        self,
        example: Example,
        robot: Robot,
        seed: np.random.SeedSequence,
        price: float | Callable[[Any, Labels], ArrayLike],
        keeps_history: bool,
        n_turns: int,
    ) -> None:
        self._example, self._keeps_history, self._weight = example, keeps_history, example.weight
        truth = example.true_loss.truth
        with naming(example.name):
            self._prices = site_weights(price, example.x, truth, "interaction_cost")
        self._segmentation = Segmentation(example.problem, np.zeros(0), undoable=False)
        self._turns = play(self._segmentation, truth, robot, np.random.default_rng(seed))
        self._n_turns = 0
        self._turns_unmarked = np.zeros(truth.shape, np.min_scalar_type(-1 - n_turns))
        self.earlier = example

    def take_turn(self, weights: Floats) -> bool:
        """Say whether the robot added strokes. If so, `earlier` is the example before them."""
        example = self._example
        self._n_turns += 1
        self._turns_unmarked += (example.problem.clamps < 0).view(np.int8)
        self._segmentation.reweigh(weights)
        if self._keeps_history:
            self.earlier = example.frozen()
        try:
            has_moved = next(self._turns)
        except InputError as error:
            raise InputError(f"{example.name}: {error}") from error.__cause__
        if self._keeps_history:
            # A round without a stroke repeats the example, which is the same as more weight.
            example.weight = self._weight if has_moved else example.weight + self._weight
        return has_moved

    def stroke_rounds(self) -> NDArray[np.int32]:
        return np.where(self._example.problem.clamps < 0, -1, self._turns_unmarked.astype(np.int32))

    def interaction_costs(self) -> Floats:
        """Return `a . u` after each round."""
        rounds = self.stroke_rounds()
        marked = rounds >= 0
        return np.bincount(rounds[marked], self._prices[marked], self._n_turns + 1).cumsum()


@dataclass
class _Rounds:
    players: list[_Player]
    weights: list[Floats] = field(default_factory=list)
    bounds: list[Pass] = field(default_factory=list)

    def add(self, learner: CuttingPlanes, bounds: Pass) -> None:
        self.weights.append(learner.weights)
        self.bounds.append(bounds)
