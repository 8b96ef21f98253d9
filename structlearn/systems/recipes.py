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


def _kohli(smoothing: float, ising: float, rate: float, **more: float) -> dict[str, float]:
    return {"smoothing": smoothing, "ising": ising, "rate": rate, "connectivity": 8, **more}


_GULSHAN = {"smoothing": 150, "ising": 0, "rate": 4, "connectivity": 4}
_GEODESIC = {**_GULSHAN, "geodesic": 0.3}
_PATHS = {"blur": 0, "spatial": 0}

_boykov_jolly = partial(graph_cut, features.colour_mixtures)
_grabcut = partial(graph_cut, features.mask_mixtures)
_nearest = partial(sign_of, features.nearest_stroke)
_TUNED = {"smoothing": 50, "rate": 1, "connectivity": 8}

RECIPES = {
    # Kohli et al.
    "geo": Recipe(partial(_nearest, guide="log ratio", diagonal=True), _PATHS, {}),
    "gcs": Recipe(partial(graph_cut, features.first_mixtures), _kohli(0.03, 0, 1), _TUNED),
    "gc": Recipe(_grabcut, _kohli(0.24, 4.72, 1.7, refits=3), _TUNED),
    "gca": Recipe(
        partial(_grabcut, cleanup=KeepConnected(4)), _kohli(0.03, 4.31, 2.21, refits=3), _TUNED
    ),
    # Gulshan et al.
    "bj": Recipe(_boykov_jolly, _GULSHAN, _TUNED),
    "pp": Recipe(partial(_boykov_jolly, cleanup=KeepConnected(8)), _GULSHAN, _TUNED),
    "esc": Recipe(partial(star_cut, False, 0), _GULSHAN, _TUNED),
    "gsc": Recipe(partial(star_cut, False), _GEODESIC, _TUNED),
    "escseq": Recipe(partial(star_cut, True, 0), _GULSHAN, _TUNED),
    "gscseq": Recipe(partial(star_cut, True), _GEODESIC, _TUNED),
    "sp-lig": Recipe(partial(_nearest, guide="posterior"), _PATHS, {}),
    "sp-ig": Recipe(partial(_nearest, guide="image", blur=0), {"spatial": 0}, {}),
    "sp-sig": Recipe(partial(_nearest, guide="image"), {**_PATHS, "blur": 3}, {}),
    "rw": Recipe(partial(sign_of, features.random_walk), {"beta": 130}, {}),
}
