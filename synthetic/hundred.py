"""A model with 100 weights, over images whose channels are colours and the mixtures' log ratio."""

import numpy as np

from structlearn.features import Feature, bias, contrast, filter_bank, ising, pairwise, unary
from structlearn.features.base import Image
from structlearn.inference.lattice import Index

SCALES = (0.7, 1, 1.5, 2, 3, 4, 6)
CONTRAST = contrast.using(rates=(0.3, 1, 3), scales=(0, 1, 2))


@unary
def colour(image: Image) -> dict[str, Image]:
    return filter_bank(image[..., :3], SCALES)


@unary
def ratio(image: Image) -> dict[str, Image]:
    return filter_bank(image[..., 3] + 0.5, SCALES)


@unary
def squashed_ratio(image: Image) -> dict[str, Image]:
    return filter_bank(np.tanh(image[..., 3]) + 0.5, SCALES[:-1])


@pairwise
def horizontal(image: Image, p: Index, q: Index) -> Image:
    return p[0] == q[0]


@pairwise
def colour_contrast(image: Image, p: Index, q: Index) -> dict[str, Image]:
    return CONTRAST(image[..., :3], p, q)


@pairwise
def ratio_contrast(image: Image, p: Index, q: Index) -> dict[str, Image]:
    return CONTRAST(image[..., 3], p, q)


FEATURES: list[Feature] = [
    *(bias, colour, ratio, squashed_ratio),
    *(ising, horizontal, colour_contrast, ratio_contrast),
]
