"""Systems by name, or from a model file."""

import inspect
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from structlearn.energies import GridEnergy
from structlearn.errors import InputError, check_choice
from structlearn.features import Feature, colour_mixtures, contrast
from structlearn.systems.system import System


def boykov_jolly(smoothing: float = 50, connectivity: int = 8) -> System:
    """Colour mixtures fitted to the strokes, and edges of `smoothing * exp(-2 d / mean(d))`."""
    energy = GridEnergy([colour_mixtures, contrast.using(rates=(4,))], connectivity)
    return System(energy, np.array([1.0, smoothing]))


SYSTEMS: dict[str, Callable[..., System]] = {"bj": boykov_jolly}


def load_system(
    source: str | PathLike[str], features: Iterable[Feature] = (), **params: Any
) -> System:
    """Return a named system with any of its parameters, or the one in a model file.

    A model that was trained with your own features needs them again as `features`.
    """
    if isinstance(source, str) and source in SYSTEMS:
        for name in params:
            allowed = inspect.signature(SYSTEMS[source]).parameters
            check_choice(f"a parameter of {source!r}", name, allowed)
        return SYSTEMS[source](**params)
    if not Path(source).exists():
        raise InputError(
            f"{source}: is neither a model file nor one of the systems {list(SYSTEMS)}"
        )
    if params:
        raise InputError(f"{source}: a model file takes no parameters, got {sorted(params)}")
    from structlearn.storage import read_model

    model = read_model(source, features)
    return System(model.energy, model.weights)
