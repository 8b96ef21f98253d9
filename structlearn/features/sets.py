"""Ready-made lists of features, and those that a Python file declares."""

import runpy
import sys
import traceback
from pathlib import Path

from structlearn.errors import InputError
from structlearn.features.base import Feature
from structlearn.features.colour import colour_mixtures
from structlearn.features.distance import stroke_distance
from structlearn.features.edges import contrast, ising
from structlearn.features.filters import bias, filter_bank

_EDGES = (ising, contrast.using(rates=(1, 4), scales=(0, 1.5)))

FEATURE_SETS: dict[str, tuple[Feature, ...]] = {
    "interactive": (
        colour_mixtures,
        stroke_distance,
        bias,
        filter_bank.using(scales=(2, 8)),
        *_EDGES,
    ),
    "automatic": (bias, filter_bank, *_EDGES),
    "grabcut": (colour_mixtures, ising, contrast),
}


def load_features(source: str) -> list[Feature]:
    """Return a set by name, or run a file and return its `FEATURES`, or else all that it has."""
    if source in FEATURE_SETS:
        return list(FEATURE_SETS[source])
    if not Path(source).is_file():
        raise InputError(f"{source}: is neither a Python file nor one of {list(FEATURE_SETS)}")
    # As when Python runs the file, it can import its neighbours.
    if (folder := str(Path(source).resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        names = runpy.run_path(source)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = [f", line {frame.lineno}" for frame in frames if frame.filename == source][-1:]
        raise InputError(f"{source}{''.join(where)}: {type(error).__name__}: {error}") from error
    declared = dict.fromkeys(value for value in names.values() if isinstance(value, Feature))
    if not isinstance(names.get("FEATURES", []), list | tuple):
        raise InputError(f"{source}: FEATURES must be a list of features")
    if not (features := list(names.get("FEATURES", declared))):
        raise InputError(f"{source}: declares no feature; decorate one with @unary or @pairwise")
    return features
