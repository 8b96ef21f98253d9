"""What shapes a `GridEnergy` may return: star convexity, and the clean-up of stray regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from structlearn.errors import InputError, check_choice
from structlearn.features.base import Image
from structlearn.features.guides import (
    Guide,
    guide_image,
    path_lengths,
    relative_steps,
    squared_spans,
)
from structlearn.features.state import State
from structlearn.inference.lattice import grid_lattice, neighbour_offsets
from structlearn.inference.paths import ROOT, Forest, Mask
from structlearn.labels import Labels


@dataclass(frozen=True)
class StarConvexity:
    """An object pixel's shortest path to a centre lies in the object (Gulshan et al. 2010).

    Every pixel of an object stroke is a centre. With no centre at all, the object is empty.

    geodesic: the share of a step's squared length that comes from the guide; 0 is Euclidean.
    sequential: keep the paths from stroke to stroke, so that what was visible stays so.
    guide: the "posterior" or "log ratio" of the strokes' colour mixtures, or the "image".
    centres: more centres, as `(row, column)` pairs.
    """

    geodesic: float = 0.3
    sequential: bool = False
    guide: Guide = "posterior"
    centres: Sequence[Sequence[int]] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.geodesic <= 1:
            raise InputError(f"geodesic must be from 0 to 1, got {self.geodesic!r}")
        check_choice("guide", self.guide, get_args(Guide))
        object.__setattr__(self, "centres", tuple(tuple(map(int, c)) for c in self.centres))

    def forest(self, image: Image, state: State) -> Forest:
        """Return the paths under these strokes, and remember them in the state's cache."""
        roots, fenced = self._roots(state.strokes), None
        lattice = grid_lattice(roots.shape, 3**roots.ndim - 1)
        forest = Forest.bare(lattice)
        if self.sequential and self in state.cache:
            old_roots = lattice.view(state.cache[self].arcs) == ROOT
            if not (old_roots & ~roots).any():
                forest, roots, fenced = state.cache[self], roots & ~old_roots, state.last_mask
        if roots.any():
            guide = (
                guide_image(image, state, self.guide) if self.geodesic else np.zeros(roots.shape)
            )
            steps = relative_steps(lattice, guide, power=2)
            # On average the guide's steps are then as long as those in space.
            steps *= squared_spans(lattice).mean()
            forest = forest.grown(roots, path_lengths(lattice, steps, self.geodesic), fenced)
        state.cache[self] = forest
        return forest

    def _roots(self, strokes: Labels) -> Mask:
        roots = strokes == 1
        for centre in self.centres:
            if (
                len(centre) != roots.ndim
                or not np.all(np.less(centre, roots.shape))
                or min(centre) < 0
            ):
                raise InputError(f"the centre {centre} is outside an image of shape {roots.shape}")
            roots[tuple(centre)] = True
        return roots


@dataclass(frozen=True)
class KeepConnected:
    """Removes the object's regions that hold no object stroke, after the cut."""

    connectivity: int = 8

    def __call__(self, mask: Mask, strokes: Labels) -> Mask:
        from scipy.ndimage import label

        structure = np.zeros((3,) * mask.ndim, bool)
        for offset in neighbour_offsets(mask.ndim, self.connectivity):
            structure[tuple(np.add(1, offset))] = structure[tuple(np.subtract(1, offset))] = True
        regions, count = label(mask, structure)
        is_kept = np.zeros(count + 1, bool)
        is_kept[regions[strokes == 1]] = True
        return mask & is_kept[regions]
