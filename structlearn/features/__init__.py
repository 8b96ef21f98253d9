"""Feature functions: the decorators that declare one, and those that are built in."""

from structlearn.features.base import Feature, pairwise, unary
from structlearn.features.colour import (
    colour_log_ratio,
    colour_mixtures,
    first_mixtures,
    mask_mixtures,
)
from structlearn.features.distance import stroke_distance
from structlearn.features.edges import contrast, ising, squared_steps
from structlearn.features.filters import bias, filter_bank
from structlearn.features.propagation import nearest_stroke, random_walk
from structlearn.features.sets import FEATURE_SETS, load_features
from structlearn.features.state import State

BUILT_IN = {
    feature.name: feature
    for feature in (
        *(bias, colour_mixtures, contrast, filter_bank, first_mixtures, ising, mask_mixtures),
        *(nearest_stroke, random_walk, stroke_distance),
    )
}

__all__ = [
    "BUILT_IN",
    "FEATURE_SETS",
    "Feature",
    "State",
    "bias",
    "colour_log_ratio",
    "colour_mixtures",
    "contrast",
    "filter_bank",
    "first_mixtures",
    "ising",
    "load_features",
    "mask_mixtures",
    "nearest_stroke",
    "pairwise",
    "random_walk",
    "squared_steps",
    "stroke_distance",
    "unary",
]
