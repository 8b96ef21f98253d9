"""A running estimate of the risk's curvature, which says how far to trust the planes."""

import numpy as np

from structlearn.labels import Floats
from structlearn.learning.training_set import TrainingSet


class Curvature:
    """Over many pixels the risk is nearly smooth, so BFGS learns its shape from the slopes."""

    def __init__(self, training: TrainingSet) -> None:
        """Start from the least-squares fit of each site's evidence to its margin."""
        gram, scale = training.space.gram, training.space.scale
        self.matrix = np.zeros((len(scale), len(scale)))
        if gram is not None and training.worst_risk:
            margin = training.worst_risk / training.C / training.mean_size
            self.matrix = training.C / margin * gram / np.outer(scale, scale)

    def observe(self, step: Floats, change_in_slope: Floats) -> None:
        expected = self.matrix @ step
        found, predicted = change_in_slope @ step, expected @ step
        if not found > 1e-9 * np.abs(change_in_slope) @ np.abs(step):
            return
        if predicted > 1e-9 * np.abs(step) @ np.abs(self.matrix) @ np.abs(step):
            # Part of any error in one direction is an error of scale that all directions share.
            others = self.matrix - np.outer(expected, expected) / predicted
            self.matrix = np.sqrt(found / predicted) * others
        elif not self.matrix.any():
            self.matrix = np.diag(change_in_slope**2) / found
        self.matrix += np.outer(change_in_slope, change_in_slope) / found
