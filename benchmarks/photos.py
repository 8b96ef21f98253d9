"""Time training on photos: beside the same learner on cold PyMaxflow cuts, and on every core."""

from functools import cache, partial
from typing import Any

import maxflow
import numpy as np

from benchmarks.measure import best_time
from structlearn import DynamicSVM, GridEnergy, StructuredSVM
from structlearn.datasets import Dataset
from structlearn.energies import Loss, Violation, tiles
from structlearn.energies.grid_problem import GridProblem, Singles
from structlearn.features import FEATURE_SETS
from structlearn.inference.lattice import Lattice
from structlearn.labels import Floats

N_PHOTOS, C, N_STROKES = 20, 0.01, 5


@cache
def edge_list(lattice: Lattice) -> tuple[Any, Any, Any]:
    present = lattice.has_edge()
    rows, p = np.nonzero(present)
    return present, p.astype(np.int32), (p + np.array(lattice.shifts)[rows]).astype(np.int32)


class ColdProblem(GridProblem):
    """Only the cut differs: features, their sums and the planes' updates are structlearn's."""

    def most_violated(self, w: Floats, loss: Loss | None, gap: float) -> Violation:
        object_loss = self._object_loss(loss)
        cells = self._cold_cut(w, object_loss)
        return Violation(cells, self._track(cells), tiles.loss_of(cells, object_loss), 0.0)

    def _predict(self, w: Floats) -> tiles.Cells:
        return self._cold_cut(w, self._object_loss(None))

    def _cold_cut(self, w: Floats, object_loss: Singles) -> tiles.Cells:
        lattice = self.lattice
        present, p, q = edge_list(lattice)
        terms = np.empty((1 + len(present), lattice.length))
        self._weigh(w, object_loss, terms)
        capacities = terms[1:][present]
        graph = maxflow.GraphFloat(lattice.length, len(p))
        nodes = graph.add_nodes(lattice.length)
        graph.add_edges(p, q, capacities, capacities)
        graph.add_grid_tedges(nodes, terms[0].clip(-1e9, 1e9), 0)
        graph.maxflow()
        return lattice.pad(lattice.view(graph.get_grid_segments(nodes)), np.int8)


class ColdEnergy(GridEnergy):
    def bind(self, x: Any) -> GridProblem:
        problem = super().bind(x)
        problem.__class__ = ColdProblem
        return problem


def run(photos: Dataset, seed: int) -> None:
    chosen = np.random.default_rng(seed).choice(len(photos.images), N_PHOTOS, replace=False)
    examples = photos.subset(chosen)[:3]
    learners = {
        "static": StructuredSVM,
        f"center robot, {N_STROKES} strokes": partial(DynamicSVM, n_strokes=N_STROKES),
    }
    columns = "one core", "PyMaxflow", "ratio", "all cores", "ratio", "objectives"
    print(f"\n{f'Training on {N_PHOTOS} photos, s':42}", *(f"{name:>10}" for name in columns))
    for name, learner in learners.items():

        def fit(kind: type, n_jobs: int, count: int = N_PHOTOS, learner: Any = learner) -> Any:
            svm = learner(kind(FEATURE_SETS["interactive"], 8, scale="rms"), C, n_jobs=n_jobs)
            return svm.fit(*(column[:count] for column in examples))

        fit(GridEnergy, 1, count=1)  # loads the kernels
        contenders = (GridEnergy, 1), (GridEnergy, -1), (ColdEnergy, 1)
        runs = [best_time(partial(fit, *contender), seconds=20) for contender in contenders]
        (one, every, cold), fitted = zip(*runs, strict=True)
        cells = (f"{number:10.2f}" for number in (one, cold, cold / one, every, one / every))
        print(f"{name:42}", *cells, *(f"{svm.objective_:.5g}" for svm in fitted), flush=True)
