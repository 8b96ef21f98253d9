"""The static structured SVM, and what the dynamic one shares with it."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from structlearn import progress
from structlearn.energies import Energy
from structlearn.errors import InputError, check_choice, check_count, check_positive, naming
from structlearn.interaction import Segmentation
from structlearn.interaction.cases import Case, as_cases
from structlearn.interaction.play import example_seeds
from structlearn.labels import Floats, Labels, as_truth
from structlearn.learning.cutting_planes import CuttingPlanes, Pass
from structlearn.learning.examples import Example
from structlearn.learning.master import SOLVERS
from structlearn.learning.saving import save_model
from structlearn.learning.selection import cross_validate_C
from structlearn.learning.training_set import TrainingSet
from structlearn.systems import System
from structlearn.threads import threads

Strokes = Sequence[ArrayLike | None] | None

_NO_STROKES = (
    "fit was given strokes but score was not. scikit-learn's searches pass them on only under"
    " sklearn.set_config(enable_metadata_routing=True); pass [None] * len(X) to mean no strokes"
)


class StructuredSVM(BaseEstimator):
    """Minimises `|w|^2 / 2 + C * mean(slack)` by cutting planes, to a certified relative gap.

    energy: the model, such as a `GridEnergy`.
    C: the weight of the mean slack, or "auto" to choose it by three-fold cross-validation.
    tol: the gap at which to stop, relative to the objective.
    max_iter: the most passes over the examples in one solve.
    master: the master QP's solver, "interior" or "osqp".
    n_jobs: the number of threads; -1 for every core.
    verbose: show progress on standard error.

    Fitting sets `coef_`, `feature_names_`, `energy_`, `C_`, `objective_`, `lower_bound_`, `gap_`,
    `certified_`, `n_iter_`, and `trace_` with the objective, lower bound and gap of each pass.
    """

    __metadata_request__fit = {"strokes": True}  # noqa: RUF012
    __metadata_request__score = {"strokes": True}  # noqa: RUF012
    __metadata_request__predict = {"strokes": True}  # noqa: RUF012

    def __init__(
        self,
        energy: Energy,
        C: float | Literal["auto"] = 100.0,
        *,
        tol: float = 1e-3,
        max_iter: int = 1000,
        master: Literal["interior", "osqp"] = "interior",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.energy = energy
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.master = master
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Sequence[Any],
        y: Sequence[ArrayLike],
        strokes: Strokes = None,
        *,
        sample_weight: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> Self:
        """Learn from inputs, their true labels and any given strokes. Errors use the `names`."""
        self._check_params()
        cases = as_cases(X, y, strokes, names)
        weights = _example_weights(sample_weight, len(cases))
        energy = self.energy.adapted([case.x for case in cases], [case.mask for case in cases])
        with progress.shown(self.verbose), threads(self.n_jobs) as workers:
            weighted = [pair for pair in zip(cases, weights, strict=True) if pair[1] > 0]
            examples = workers.map(lambda pair: Example.bind(energy, *pair), weighted, "Features")
            for example in examples:
                with naming(example.name):
                    energy.check_alike(example.problem, examples[0].problem)
            space = energy.weight_space([example.problem for example in examples])

            def learner(examples: Sequence[Example], C: float) -> CuttingPlanes:
                training = TrainingSet(energy, space, examples, C, workers)
                return CuttingPlanes(training, SOLVERS[self.master], self.max_iter)

            def held_out_loss(train: list[Example], test: list[Example], C: float) -> Floats:
                trial = learner([example.copy() for example in train], C)
                self._train(trial, max(self.tol, 1e-2))
                jobs = list(zip(test, example_seeds(0, len(test)), strict=True))
                return np.array(workers.map(lambda job: self._loss(trial.weights, *job), jobs))

            self.C_ = self.C
            self.cv_losses_: dict[float, float] = {}
            if self.C == "auto":
                self.C_, self.cv_losses_ = cross_validate_C(examples, space, held_out_loss)
            fitted = learner(examples, float(self.C_))
            self._record(fitted, self._train(fitted, self.tol))
        self.had_strokes_ = strokes is not None
        for by_example in vars(self).keys() & {"stroke_rounds_", "strokes_"}:
            for skipped in np.flatnonzero(weights == 0):
                getattr(self, by_example).insert(skipped, None)
        return self

    def as_system(self) -> System:
        """Return the energy with the learned weights, to segment with or to `evaluate`."""
        check_is_fitted(self, "coef_")
        return System(self.energy_, self.coef_.copy())

    def predict(self, X: Sequence[Any], strokes: Strokes = None) -> list[Labels]:
        """Return each input's labels of least energy that agree with its strokes."""
        system = self.as_system()
        grid = getattr(system.energy, "ndim", None), getattr(system.energy, "channels", None)
        if isinstance(X, np.ndarray) and (X.ndim - 1, X.shape[-1]) == grid:
            raise InputError(f"predict takes a list of images, but shape {X.shape} is one image's")

        def label(case: Case) -> Labels:
            with naming(case.name):
                return system.start(case.x, case.strokes).labels.copy()

        with progress.shown(self.verbose), threads(self.n_jobs) as workers:
            return workers.map(label, as_cases(X, None, strokes), "Predicting")

    def score(self, X: Sequence[Any], y: Sequence[ArrayLike], strokes: Strokes = None) -> float:
        """Return the share of right labels, among all that are labelled."""
        system, cases = self.as_system(), as_cases(X, y, strokes)
        if strokes is None and getattr(self, "had_strokes_", False):
            warnings.warn(_NO_STROKES, stacklevel=2)

        def count(job: tuple[Case, np.random.SeedSequence]) -> tuple[float, int]:
            case, seed = job
            with naming(case.name):
                segmentation = system.start(case.x, case.strokes)
                truth = as_truth(case.mask, segmentation.strokes.shape, segmentation.n_labels)
                results = self._results(segmentation, truth, seed)
                right = [np.count_nonzero(labels == truth) for labels in results]
            return float(np.mean(right)), int(np.count_nonzero(truth >= 0))

        with progress.shown(self.verbose), threads(self.n_jobs) as workers:
            jobs = list(zip(cases, example_seeds(0, len(cases)), strict=True))
            right, labelled = np.sum(workers.map(count, jobs, "Scoring"), axis=0)
        if not labelled:
            raise InputError("the masks have no labelled pixel to score")
        return float(right / labelled)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `load_system` and `load_model` read."""
        check_is_fitted(self, "coef_")
        save_model(self, path)

    def _check_params(self) -> None:
        if not isinstance(self.energy, Energy):
            raise InputError(f"energy must be an Energy such as a GridEnergy, got {self.energy!r}")
        if self.C != "auto":
            check_positive("C", self.C)
        check_positive("tol", self.tol)
        check_count("max_iter", self.max_iter, least=1)
        check_choice("master", self.master, SOLVERS)

    def _train(self, learner: CuttingPlanes, tol: float) -> Any:
        """Bring the learner to its final weights, and return what `_record` needs."""
        return learner.solve(tol)

    def _results(
        self, segmentation: Segmentation, truth: Labels, seed: np.random.SeedSequence
    ) -> Iterable[Labels]:
        """Return the labellings of one example on which the estimator is judged."""
        return [segmentation.labels]

    def _loss(self, weights: Floats, example: Example, seed: np.random.SeedSequence) -> float:
        segmentation = Segmentation(example.problem.copy(), weights, undoable=False)
        results = self._results(segmentation, example.true_loss.truth, seed)
        return example.weight * float(np.mean([example.true_loss(labels) for labels in results]))

    def _record(self, learner: CuttingPlanes, outcome: Any) -> None:
        self._record_passes(learner, [outcome])

    def _record_passes(self, learner: CuttingPlanes, solves: Sequence[Pass]) -> None:
        self.energy_, self.coef_ = learner.training.energy, learner.weights
        self.feature_names_ = list(learner.training.space.names)
        self.objective_, self.lower_bound_ = map(float, solves[-1])
        self.gap_, self.n_iter_ = float(solves[-1].gap), len(learner.passes)
        self.trace_ = {
            name: np.array([getattr(entry, name) for entry in learner.passes])
            for name in (*Pass._fields, "gap")
        }
        gap = max(solve.gap for solve in solves)
        self.certified_ = bool(learner.has_bounds and gap <= self.tol)
        if gap > self.tol:
            message = (
                f"learning stopped at a relative gap of {gap:.3g}, above tol={self.tol:g}, after"
                f" max_iter={self.max_iter} passes; raise either, or scale the features"
            )
        elif not learner.has_bounds:
            message = "inference gave no lower bound, so the gap is an estimate and not certified"
        else:
            return
        warnings.warn(message, ConvergenceWarning, stacklevel=4)


def _example_weights(sample_weight: ArrayLike | None, count: int) -> Floats:
    weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights.shape != (count,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise InputError(f"sample_weight must be {count} finite numbers, at least 0 and not all 0")
    return weights
