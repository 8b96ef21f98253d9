"""An energy with weights: what users segment with, and what training plays."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from structlearn.energies import Energy, Problem
from structlearn.interaction import Segmentation
from structlearn.labels import Floats, as_strokes


@dataclass(frozen=True, eq=False)
class System:
    energy: Energy
    weights: Floats

    def start(self, image: Any, strokes: ArrayLike | None = None) -> Segmentation:
        """Begin to segment an image, from the first strokes if there are any."""
        return Segmentation(start_problem(self.energy, image, strokes), self.weights)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which `load_system` reads."""
        from structlearn.storage import Model, write_model

        names = [f"w{index}" for index in range(len(self.weights))]
        features = getattr(self.energy, "features", ())
        if len(features) == len(names):
            names = [feature.name for feature in features]
        write_model(path, Model(self.energy, names, self.weights))


def start_problem(energy: Energy, x: Any, strokes: ArrayLike | None) -> Problem:
    problem = energy.bind(x)
    problem.update(as_strokes(strokes, problem.shape, problem.n_labels), None)
    return problem
