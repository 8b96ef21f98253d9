"""The cache of cutting planes: one row per stored labelling of an example."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.labels import Floats

Indices = NDArray[np.intp]

_PATIENCE = 8


class Planes:
    """Rows hold the labellings' own joint features, so they outlive a change of the target."""

    def __init__(self, n_weights: int) -> None:
        self.features, self.losses = np.zeros((0, n_weights)), np.zeros(0)
        self.owners, self._idle = np.zeros(0, np.intp), np.zeros(0, np.intp)
        self.labellings = np.empty(0, object)

    def add(
        self, owners: Indices, features: Floats, losses: Floats, labellings: Iterable[Any]
    ) -> None:
        self.owners = np.concatenate([self.owners, owners])
        self.features = np.concatenate([self.features, features])
        self.losses = np.concatenate([self.losses, losses])
        self.labellings = np.concatenate([self.labellings, np.fromiter(labellings, object)])
        self._idle = np.concatenate([self._idle, np.zeros_like(owners)])

    def age(self, used: NDArray[np.bool_]) -> None:
        """Drop the planes that the master has not used for several passes."""
        self._idle = np.where(used, 0, self._idle + 1)
        if self._idle.max(initial=0) >= _PATIENCE:
            self._select(np.flatnonzero(self._idle < _PATIENCE))

    def rows_by_owner(self, n_examples: int) -> list[slice]:
        """Sort the rows by example, and return each example's."""
        self._select(np.argsort(self.owners, kind="stable"))
        bounds = np.searchsorted(self.owners, np.arange(n_examples + 1)).tolist()
        return list(map(slice, bounds[:-1], bounds[1:]))

    def _select(self, rows: Indices) -> None:
        self.owners, self._idle = self.owners[rows], self._idle[rows]
        self.features, self.losses = self.features[rows], self.losses[rows]
        self.labellings = self.labellings[rows]
