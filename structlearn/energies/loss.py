"""Losses: what each wrong label costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn.errors import InputError
from structlearn.labels import Floats, Labels, read_only


@dataclass(frozen=True, eq=False)
class Loss:
    """One example's loss: the sum of `weights` where a labelling differs from `truth`.

    Unlabelled places weigh nothing.
    """

    truth: Labels
    weights: NDArray[np.float32]

    def __call__(self, labels: Labels) -> float:
        return float(self.weights[labels != self.truth].sum(dtype=np.float64))

    @cached_property
    def most(self) -> float:
        """The loss if every label is wrong."""
        return float(self.weights.sum(dtype=np.float64))

    def table(self, n_labels: int) -> Floats:
        """Return the loss of each label at each place, shaped `(*truth.shape, n_labels)`."""
        wrong = self.truth[..., None] != np.arange(n_labels)
        return wrong * self.weights[..., None].astype(np.float64)


@dataclass(frozen=True)
class HammingLoss:
    """The count of wrong labels, with optional weights that multiply.

    class_weight: a weight for each true label (1 if absent), or "balanced" to give each label of
        an example the same total weight.
    pixel_weight: a function `(x, truth)` that returns a weight for each pixel.
    per_area: divide by the number of object pixels, so that small objects count.
    """

    class_weight: Mapping[int, float] | Literal["balanced"] | None = None
    pixel_weight: Callable[[Any, Labels], ArrayLike] | None = None
    per_area: bool = False

    def bind(self, x: Any, truth: Labels) -> Loss:
        weights = (truth >= 0).astype(np.float64)
        if self.class_weight is not None:
            weights *= _checked(self._class_weights(truth), "class_weight")[truth]
        if self.pixel_weight is not None:
            weights *= site_weights(self.pixel_weight, x, truth, "pixel_weight")
        if self.per_area:
            # A mask with no object is weighed as if it were all object.
            weights /= np.count_nonzero(truth > 0) or max(truth.size, 1)
        return Loss(truth, weights.astype(np.float32))

    def _class_weights(self, truth: Labels) -> Floats:
        counts = np.bincount(truth[truth >= 0], minlength=1)
        if isinstance(self.class_weight, Mapping):
            return np.array([self.class_weight.get(k, 1.0) for k in range(len(counts))], float)
        if self.class_weight != "balanced":
            raise InputError(
                f"class_weight must be a dict, 'balanced' or None, got {self.class_weight!r}"
            )
        return counts.sum() / np.maximum(counts * np.count_nonzero(counts), 1)


def site_weights(
    source: float | Callable[[Any, Labels], ArrayLike], x: Any, truth: Labels, name: str
) -> Floats:
    """Return a weight for each pixel, from a number or from a function of the example."""
    weights = np.asarray(source(x, read_only(truth)) if callable(source) else source, np.float64)
    if weights.shape not in ((), truth.shape):
        raise InputError(f"{name} has shape {weights.shape}, but the input needs {truth.shape}")
    return np.broadcast_to(_checked(weights, name), truth.shape)


def _checked(weights: Floats, name: str) -> Floats:
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise InputError(f"{name} must be finite and non-negative")
    return weights
