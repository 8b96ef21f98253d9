"""What a feature may know of the interaction so far. The truth is not part of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.labels import UNLABELLED, Labels, read_only


@dataclass(eq=False, slots=True)
class State:
    """The interaction after `n_edits` edits; the first strokes count as none.

    `cache` is one example's memory, shared by its features. Each edit starts from a shallow copy
    of the one before, so replace its entries rather than change them, and undo will restore them.
    """

    strokes: Labels
    last_strokes: Labels | None = None
    last_labels: Labels | None = None
    n_edits: int = -1
    cache: dict[Any, Any] = field(default_factory=dict)

    def after(self, strokes: Labels, last_labels: Labels | None) -> "State":
        return State(
            read_only(strokes), self.strokes, last_labels, self.n_edits + 1, self.cache.copy()
        )

    @property
    def new_strokes(self) -> Labels:
        """The labels that the newest edit added or changed, and -1 elsewhere."""
        if self.last_strokes is None:
            return self.strokes
        return np.where(self.strokes != self.last_strokes, self.strokes, UNLABELLED)

    @property
    def last_mask(self) -> NDArray[np.bool_]:
        """The object as it was before the newest edit; empty before the first result."""
        if self.last_labels is None:
            return np.zeros(self.strokes.shape, bool)
        return self.last_labels > 0
