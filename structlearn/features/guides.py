"""The images that paths and walks follow, and their steps along a grid's edges."""

from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import check_choice
from structlearn.features.base import Image
from structlearn.features.colour import colour_mixtures
from structlearn.features.filters import blur
from structlearn.features.state import State
from structlearn.inference.lattice import Lattice

Guide = Literal["image", "posterior", "log ratio"]
Singles = NDArray[np.float32]


def guide_image(image: Image, state: State, guide: Guide, scale: float = 0) -> Image:
    """Return the image, or the object's odds under the strokes' colour mixtures, after a blur."""
    check_choice("guide", guide, get_args(Guide))
    if guide != "image":
        image = colour_mixtures(image, state)
    if guide == "posterior":
        image = (1 + np.tanh(image / 2)) / 2
    return blur(image, scale, state.strokes.ndim)


def edge_steps(lattice: Lattice, image: Image, power: int) -> Singles:
    """Return `sum(|step| ** power)` over channels, by offset and cell; infinite off the grid."""
    steps = np.zeros((len(lattice.offsets), lattice.length), np.float32)
    inner = slice(lattice.margin, -lattice.margin)
    for channel in image.reshape(lattice.size, -1).T:
        cells = lattice.pad(channel, np.float32)
        for row, shift in zip(steps, lattice.shifts, strict=True):
            row[inner] += (
                np.abs(cells[inner.start + shift : inner.stop + shift] - cells[inner]) ** power
            )
    steps[_off_grid(lattice)] = np.inf
    return steps


def relative_steps(lattice: Lattice, image: Image, power: int) -> Singles:
    """Return `edge_steps` over their mean."""
    steps = edge_steps(lattice, image, power)
    on_grid = ~_off_grid(lattice)
    total = steps.sum(where=on_grid)
    return steps * np.float32(np.count_nonzero(on_grid) / total) if total > 1e-20 else steps


def squared_spans(lattice: Lattice) -> Singles:
    """Return each offset's squared length, as a column."""
    return np.square(lattice.offsets, dtype=np.float32).sum(axis=1, keepdims=True)


def path_lengths(lattice: Lattice, squared_steps: Singles, share: float) -> Singles:
    """Return lengths whose squares come in this share from the steps, and else from the span."""
    spans = squared_spans(lattice)
    return np.sqrt(np.float32(1 - share) * spans + np.float32(max(share, 1e-20)) * squared_steps)


@lru_cache(maxsize=4)
def _off_grid(lattice: Lattice) -> NDArray[np.bool_]:
    return ~lattice.has_edge()
