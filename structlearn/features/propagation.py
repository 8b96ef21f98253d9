"""Features that spread the strokes' labels over the image. Each one's sign is a segmentation."""

import numpy as np

from structlearn.features.base import Image, unary
from structlearn.features.guides import (
    Guide,
    edge_steps,
    guide_image,
    relative_steps,
    squared_spans,
)
from structlearn.features.state import State
from structlearn.inference.harmonic import interpolate
from structlearn.inference.lattice import grid_lattice
from structlearn.inference.paths import Forest

# Keeps every pixel connected, as in scikit-image.
_LEAST_WEIGHT = 1e-10


@unary(state=True)
def nearest_stroke(
    image: Image,
    state: State,
    guide: Guide = "image",
    blur: float = 0,
    spatial: float = 0,
    diagonal: bool = False,
) -> Image:
    """1 where the geodesically nearest stroke is the object's, and -1 elsewhere.

    A step is as long as the guide's change along it, in the L1 norm and over its mean, plus
    `spatial` times the distance covered.
    """
    strokes = state.strokes
    lattice = grid_lattice(strokes.shape, 3**strokes.ndim - 1 if diagonal else 2 * strokes.ndim)
    lengths = relative_steps(lattice, guide_image(image, state, guide, blur), power=1)
    lengths += spatial * np.sqrt(squared_spans(lattice))
    forest = Forest.bare(lattice).grown(strokes >= 0, lengths)
    return np.where(forest.visible(strokes != 0), np.float32(1), np.float32(-1))


@unary(state=True)
def random_walk(image: Image, state: State, beta: float = 130, accuracy: float = 1e-4) -> Image:
    """The chance that a random walk reaches an object stroke first, less a half (Grady 2006).

    An edge with the squared step d weighs `exp(-beta * d / (10 * std * sqrt(channels)))`, as in
    scikit-image. Without strokes the value is 0.
    """
    strokes = state.strokes
    if (strokes < 0).all():
        return np.zeros(strokes.shape)
    lattice = grid_lattice(strokes.shape, 2 * strokes.ndim)
    steps = edge_steps(lattice, image, power=2).astype(np.float64)
    rate = beta / (10 * (image.std() or 1) * np.sqrt(image.size / strokes.size))
    weights = np.exp(-rate * np.minimum(steps, 1e300)) + _LEAST_WEIGHT
    weights[np.isinf(steps)] = 0
    return interpolate(lattice, weights, strokes >= 0, strokes - np.float64(0.5), accuracy)
