"""All the stored features of one image, and how their columns map to the weights."""

from collections.abc import Sequence

import numpy as np

from structlearn.energies import tiles
from structlearn.energies.columns import Columns
from structlearn.errors import InputError
from structlearn.features.base import Feature
from structlearn.inference.lattice import Lattice
from structlearn.labels import Floats

_SAMPLES_PER_WEIGHT = 30


class StoredFeatures:
    """Pixel and edge columns, each split into fixed ones and ones that follow the strokes."""

    def __init__(
        self,
        features: Sequence[Feature],
        lattice: Lattice,
        fixed: tuple[Columns, Columns],
        stateful: tuple[Columns, Columns],
    ) -> None:
        self._columns = fixed[0], stateful[0], fixed[1], stateful[1]
        self.blocks = fixed[0].tiles, stateful[0].tiles, fixed[1].tiles, stateful[1].tiles
        self.names: list[str] = []
        unread = [iter(columns.names) for columns in self._columns]
        block_of_weight = []
        for feature in features:
            block = 2 * (feature.kind == "pairwise") + feature.stateful
            names = next(unread[block])
            self.names += names
            block_of_weight += [block] * len(names)
        self.order = np.argsort(block_of_weight, kind="stable")
        self.is_edge = np.array(block_of_weight) >= 2
        self.layout = self.blocks, self.order, lattice.shifts, lattice.margin

    def check_columns(self, other: "StoredFeatures", which: str) -> None:
        if self.names != other.names:
            odd = min(set(self.names) ^ set(other.names), default=self.names[0])
            raise InputError(f"feature {odd!r} is not among the columns {which}")

    def sizes(self) -> Floats:
        """Return, for each weight, its feature's sum of squares and its number of values."""
        sizes = np.zeros((2, len(self.names)))
        sizes[0, self.order] = np.concatenate([c.squares for c in self._columns])
        sizes[1, self.order] = [c.count for c in self._columns for _ in c.squares]
        return sizes


def estimate_gram(images: Sequence[StoredFeatures], squares: Floats) -> Floats:
    """Return the sum of `f f'` over all pixels and edges, from an even sample of them."""
    n_weights = len(squares)
    sampled = images[:: len(images) // 64 + 1]
    count = _SAMPLES_PER_WEIGHT * max(n_weights, 30) // len(sampled) + 1
    samples = np.zeros((2, len(sampled), count, n_weights))
    for index, stored in enumerate(sampled):
        tiles.sample(stored.blocks, stored.order, samples[0, index], samples[1, index])
    rows = samples.reshape(-1, n_weights)
    gram = rows.T @ rows * (len(images) / len(sampled))
    # A feature that is rarely non-zero may have been missed.
    return gram + np.diag(np.maximum(squares / 2 - gram.diagonal(), 0))
