"""Line search over a system's parameters, linear or not: section 6 of Kohli et al."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structlearn import progress
from structlearn.errors import InputError
from structlearn.labels import Floats, Labels, as_truth

# The least and the largest value but 0, and whether 0 is tried too. Values are spaced by ratio.
_RANGES = {
    "smoothing": (0.3, 1000, False),
    "ising": (0.03, 30, True),
    "rate": (0.1, 16, False),
    "blur": (0.5, 8, True),
    "spatial": (0.003, 3, True),
    "beta": (30, 10_000, False),
}
_COUNTS = {"connectivity": (4, 8), "refits": (0, 1, 2, 3, 4)}


@dataclass(frozen=True)
class Line:
    """One parameter's values, and the table of errors by value and image."""

    parameter: str
    values: Sequence[float]
    errors: Floats

    @property
    def best(self) -> float:
        return self.values[self.errors.mean(axis=1).argmin()]

    @property
    def leave_one_out_error(self) -> float:
        """The mean error of each image at the value that is best for the others."""
        choices = self._choices_without_each()
        return float(self.errors[choices, np.arange(len(choices))].mean())

    @property
    def jackknife_variance(self) -> float:
        """The variance of the best value."""
        choices = np.array(self.values)[self._choices_without_each()]
        return float((len(choices) - 1) * choices.var())

    def _choices_without_each(self) -> Any:
        others = [np.delete(self.errors, k, axis=1) for k in range(self.errors.shape[1])]
        return np.array([table.mean(axis=1).argmin() for table in others])


def line_search(
    errors_of: Callable[[dict[str, float]], ArrayLike],
    start: Mapping[str, float],
    grids: Mapping[str, Sequence[float]],
) -> tuple[dict[str, float], list[Line]]:
    """Try each parameter's values in turn, keeping its best. Return the parameters and the lines.

    `errors_of(parameters)` gives an error for each of two or more images.
    """
    best, lines = dict(start), []
    known: dict[tuple[float, ...], ArrayLike] = {}
    total, done = sum(map(len, grids.values())), 0
    with progress.task("Line search") as report:
        for parameter, values in grids.items():
            table = []
            for value in values:
                report(done / total, f"{parameter} = {value:g}")
                trial, done = best | {parameter: value}, done + 1
                if (key := tuple(trial.values())) not in known:
                    known[key] = errors_of(trial)
                table.append(known[key])
                if np.size(table[-1]) < 2:
                    raise InputError("line search needs at least two images")
            lines.append(Line(parameter, list(values), np.array(table, np.float64)))
            best[parameter] = lines[-1].best
    return best, lines


def default_grid(parameter: str, count: int = 30) -> list[float]:
    """Return about `count` values to try for a parameter of the named systems."""
    if parameter in _COUNTS:
        return list(_COUNTS[parameter])
    if parameter == "geodesic":
        return np.linspace(0, 1, count).round(3).tolist()
    low, high, with_zero = _RANGES[parameter]
    return [0.0] * with_zero + [
        float(f"{v:.3g}") for v in np.geomspace(low, high, count - with_zero)
    ]


def trimap(mask: ArrayLike, margin: float = 7) -> Labels:
    """Return strokes on every pixel that is more than `margin` from any other true label."""
    from scipy.ndimage import distance_transform_edt

    truth = as_truth(mask, np.shape(mask), n_labels=2)
    strokes = np.full_like(truth, -1)
    for label in (0, 1):
        own = truth == label
        strokes[own if own.all() else distance_transform_edt(own) > margin] = label
    return strokes
