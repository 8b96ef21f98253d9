"""The papers' systems, each a short declaration over shared features and constraints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from structlearn import features
from structlearn.energies import GridEnergy, KeepConnected, StarConvexity
from structlearn.features import Feature
from structlearn.systems.system import System


def graph_cut(
    colours: Feature, smoothing: float, rate: float, connectivity: int, ising: float, **parts: Any
) -> System:
    """A colour model's log ratio, and edges of `ising + smoothing * exp(-rate * d / 2 mean(d))`."""
    terms = [(colours, 1), (features.contrast.using(rates=(rate,)), smoothing)]
    chosen, weights = zip(*terms, *[(features.ising, ising)] * bool(ising), strict=True)
    return System(GridEnergy(chosen, connectivity, **parts), np.array(weights, np.float64))


def star_cut(sequential: bool, geodesic: float, **terms: Any) -> System:
    star = StarConvexity(geodesic, sequential)
    return graph_cut(features.colour_mixtures, constraints=[star], **terms)


def sign_of(feature: Feature, **params: Any) -> System:
    """The object is wherever one feature is positive."""
    return System(GridEnergy([feature.using(**params)]), np.ones(1))


@dataclass(frozen=True)
class Recipe:
    """`paper` has every parameter's published value. `tuned` replaces some by default."""

    build: Callable[..., System]
    paper: Mapping[str, float]
    tuned: Mapping[str, float]


_GULSHAN = {"smoothing": 150, "ising": 0, "rate": 4, "connectivity": 4}
_GEODESIC = {**_GULSHAN, "geodesic": 0.3}
_PATHS = {"blur": 0, "spatial": 0}

_boykov_jolly = partial(graph_cut, features.colour_mixtures)
_grabcut = partial(graph_cut, features.mask_mixtures)
_nearest = partial(sign_of, features.nearest_stroke)
_cleaned_grabcut = partial(_grabcut, cleanup=KeepConnected(4))
_cleaned = partial(_boykov_jolly, cleanup=KeepConnected(8))


def _edges(smoothing: float, rate: float = 1, **more: float) -> dict[str, float]:
    return {"smoothing": smoothing, "ising": 0, "rate": rate, "connectivity": 8, **more}


RECIPES = {
    # Kohli et al.
    "geo": Recipe(partial(_nearest, guide="log ratio", diagonal=True), _PATHS, {"blur": 3}),
    "gcs": Recipe(partial(graph_cut, features.first_mixtures), _edges(0.03), _edges(400, 2.5)),
    "gc": Recipe(_grabcut, _edges(0.24, 1.7, ising=4.72, refits=3), _edges(100, 0.4)),
    "gca": Recipe(
        _cleaned_grabcut, _edges(0.03, 2.21, ising=4.31, refits=3), _edges(50, 2.5, refits=0)
    ),
    # Gulshan et al.
    "bj": Recipe(_boykov_jolly, _GULSHAN, _edges(100)),
    "pp": Recipe(_cleaned, _GULSHAN, _edges(25)),
    "esc": Recipe(partial(star_cut, False, 0), _GULSHAN, _edges(40)),
    "gsc": Recipe(partial(star_cut, False), _GEODESIC, _edges(40, geodesic=0.1)),
    "escseq": Recipe(partial(star_cut, True, 0), _GULSHAN, _edges(40)),
    "gscseq": Recipe(partial(star_cut, True), _GEODESIC, _edges(40, geodesic=0.1)),
    "sp-lig": Recipe(partial(_nearest, guide="posterior"), _PATHS, {"blur": 3}),
    "sp-ig": Recipe(partial(_nearest, guide="image", blur=0), {"spatial": 0}, {}),
    "sp-sig": Recipe(partial(_nearest, guide="image"), {**_PATHS, "blur": 3}, {"blur": 2}),
    "rw": Recipe(partial(sign_of, features.random_walk), {"beta": 130}, {"beta": 2500}),
}
