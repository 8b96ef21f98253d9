"""How good a series of segmentations is, and what it cost."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from structlearn.labels import Floats, Labels

_LEAST_IOU, _ENOUGH_IOU = 85, 98
_NEGLIGIBLE_ERROR, _WORST_ERROR = 1.5, 5


class Estimate(NamedTuple):
    mean: Floats
    standard_error: Floats


@dataclass(frozen=True)
class Scores:
    """By image and by number of robot strokes, from 0: percentages, and the strokes' total cost."""

    error: Floats
    iou: Floats
    cost: Floats

    @property
    def error_by_stroke(self) -> Floats:
        return self.error.mean(axis=0)

    @property
    def iou_by_stroke(self) -> Floats:
        return self.iou.mean(axis=0)

    @property
    def effort(self) -> Floats:
        """By image, the strokes to reach an IoU, averaged over 85% to 98% (Gulshan et al.)."""
        before_strokes = self.iou[:, :-1].clip(_LEAST_IOU, _ENOUGH_IOU)
        return (_ENOUGH_IOU - before_strokes).sum(axis=1) / (_ENOUGH_IOU - _LEAST_IOU)

    @property
    def er(self) -> Floats:
        """By image, the mean perceived error after each stroke, or with none (Kohli et al.)."""
        errors = self.error[:, 1:] if self.error.shape[1] > 1 else self.error
        shifted = np.maximum(errors - _NEGLIGIBLE_ERROR, 0) + 1
        return (_WORST_ERROR - _WORST_ERROR / shifted**2).mean(axis=1)

    def strokes_to(self, iou: float) -> Floats:
        """By image, the strokes until the IoU first reaches this percentage, or else all."""
        reached = self.iou >= iou
        return np.where(reached.any(axis=1), reached.argmax(axis=1), reached.shape[1] - 1.0)


def error_and_iou(labels: Labels, truth: Labels) -> tuple[float, float]:
    """Return the percentage of wrong pixels, and the object's intersection over union."""
    labelled = truth >= 0
    wrong = np.count_nonzero((labels != truth) & labelled)
    found = np.count_nonzero((labels == truth) & (truth > 0))
    iou = 100 * found / (found + wrong) if found + wrong else 100.0
    return 100 * wrong / (np.count_nonzero(labelled) or 1), iou


def boundary_price(x: Any, truth: Labels, reach: float = 4) -> Floats:
    """Return `1 + reach / d` for each pixel, with d its distance to any other true label."""
    from scipy.ndimage import distance_transform_edt

    prices = np.ones(truth.shape)
    present = np.flatnonzero(np.bincount(truth[truth >= 0]))
    for label in present if len(present) > 1 else ():
        own = truth == label
        prices[own] += reach / distance_transform_edt(own | (truth < 0))[own]
    return prices


def estimate(values: ArrayLike) -> Estimate:
    """Return the mean along the first axis, and its standard error."""
    values = np.asarray(values, np.float64)
    if len(values) < 2:
        return Estimate(values.mean(axis=0), np.full(values.shape[1:], np.nan))
    return Estimate(values.mean(axis=0), values.std(axis=0, ddof=1) / len(values) ** 0.5)


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Return the `estimate` of `first - second`."""
    return estimate(np.subtract(first, second, dtype=np.float64))


def with_error(values: ArrayLike, sign: str = "") -> str:
    """Return the `estimate` as a table's cell. A `sign` of "+" suits differences."""
    return "{:{sign}.2f} ({:.2f})".format(*estimate(values), sign=sign)
