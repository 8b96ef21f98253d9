"""Systems by name, or from a model file."""

import math
import numbers
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from structlearn.errors import InputError, check_choice, naming
from structlearn.features import Feature
from structlearn.systems.recipes import RECIPES
from structlearn.systems.system import System

SYSTEMS = tuple(RECIPES)


def load_system(
    source: str | PathLike[str], features: Iterable[Feature] = (), **params: Any
) -> System:
    """Return a named system with any of its parameters, or the one in a model file.

    `paper=True` starts from the published constants, not the tuned ones. Parameters may also follow
    the name, as in "gsc:paper,geodesic=0.5". A model that was trained with your own features needs
    them again as `features`.
    """
    if is_named(source):
        name, values = parameters_of(str(source), params)
        return RECIPES[name].build(**values)
    if not Path(source).exists():
        raise InputError(f"{source}: is neither a model file nor one of {', '.join(SYSTEMS)}")
    if params:
        raise InputError(f"{source}: a model file takes no parameters, got {sorted(params)}")
    from structlearn.storage import read_model

    model = read_model(source, features)
    return System(model.energy, model.weights)


def is_named(source: object) -> bool:
    return isinstance(source, str) and source.partition(":")[0] in RECIPES


def parameters_of(text: str, more: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the name in "name:key=value,...", and the values of all the system's parameters."""
    name, _, listed = text.partition(":")
    check_choice("the system", name, RECIPES)
    recipe = RECIPES[name]
    with naming(name):
        items = (item.strip().partition("=") for item in listed.split(",") if item)
        given = {key: as_number(value) if sign else key for key, sign, value in items} | dict(more)
        base = {**recipe.paper, **({} if given.pop("paper", False) else recipe.tuned)}
        for key, value in given.items():
            check_choice("a parameter", key, recipe.paper)
            if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{key} must be a number of at least 0, got {value!r}")
    return name, base | given


def as_number(text: str) -> Any:
    """Return an int or a float, or else the text for a later check to refuse."""
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number
