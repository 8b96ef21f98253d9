"""Reading and writing model files. A file is JSON and never runs code."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from pydantic import ValidationError

from structlearn.energies import Energy, GridEnergy, HammingLoss, KeepConnected, StarConvexity
from structlearn.errors import InputError, naming
from structlearn.features import BUILT_IN, Feature
from structlearn.io import replacing
from structlearn.labels import Floats
from structlearn.storage.probe import agrees, probe
from structlearn.storage.schema import (
    FORMAT,
    VERSION,
    EnergyRecord,
    EstimatorRecord,
    FeatureRecord,
    LossRecord,
    ModelRecord,
    StarRecord,
)


@dataclass(frozen=True)
class Model:
    energy: Energy
    weight_names: list[str]
    weights: Floats
    estimator: EstimatorRecord | None = None


@dataclass(frozen=True)
class MissingFunction:
    """Stands for a function that was a setting of the training, and that no file can hold."""

    name: str

    def __call__(self, *args: object) -> NoReturn:
        raise InputError(f"the model file holds only the name of {self.name!r}; set it again")


def write_model(path: str | PathLike[str], model: Model) -> None:
    if type(model.energy) is not GridEnergy:
        raise InputError(f"model files hold a GridEnergy; pickle a {type(model.energy).__name__}")
    record = ModelRecord(
        format="structlearn-model",
        version=1,
        energy=_describe(model.energy),
        weight_names=model.weight_names,
        weights=model.weights.tolist(),
        estimator=model.estimator,
    )
    with replacing(path) as file:
        file.write(record.model_dump_json(indent=1).encode() + b"\n")


def read_model(path: str | PathLike[str], features: Iterable[Feature] = ()) -> Model:
    """Read a model, taking the features that are not built in from `features`, by name."""
    with naming(path):
        record = _parse(Path(path))
        energy = _build(record.energy, list(features))
    return Model(energy, record.weight_names, np.array(record.weights), record.estimator)


def plain(value: Any) -> Any:
    """Return tuples, arrays and numpy's scalars as the lists and numbers that JSON has."""
    return json.loads(json.dumps(value, default=lambda item: np.asarray(item).tolist()))


def function_name(function: Any) -> str:
    return getattr(function, "__name__", None) or getattr(function, "name", type(function).__name__)


def _parse(path: Path) -> ModelRecord:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not complete JSON, so it is cut off or no model: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("is not a structlearn model file")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(f"has format version {version}, newer than {VERSION}; upgrade structlearn")
    try:
        return ModelRecord.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "weights"
        raise InputError(f"is damaged at {field}: {first['msg']}") from error


def _describe(energy: GridEnergy) -> EnergyRecord:
    loss, class_weight = energy.loss, energy.loss.class_weight
    return EnergyRecord(
        kind="grid",
        features=[_describe_feature(feature, energy) for feature in energy.features],
        connectivity=energy.connectivity or 0,
        ndim=energy.ndim,
        channels=energy.channels,
        intensity=energy.intensity,
        scale=energy.scale,
        loss=LossRecord(
            class_weight=dict(class_weight) if isinstance(class_weight, Mapping) else class_weight,
            pixel_weight=None if loss.pixel_weight is None else function_name(loss.pixel_weight),
            per_area=loss.per_area,
        ),
        value_range=energy.value_range,
        constraints=[StarRecord(**asdict(star)) for star in energy.constraints],
        cleanup_connectivity=energy.cleanup.connectivity if energy.cleanup else None,
        refits=energy.refits,
    )


def _describe_feature(feature: Feature, energy: GridEnergy) -> FeatureRecord:
    built_in = feature.name in BUILT_IN and BUILT_IN[feature.name].function is feature.function
    return FeatureRecord(
        name=feature.name,
        kind=feature.kind,
        stateful=feature.stateful,
        built_in=built_in,
        # Defaults are written out, so that a later change of one leaves the file as it was.
        settings=plain(feature.settings) if built_in else _own_settings(feature),
        probe=None
        if built_in
        else probe(feature, energy.ndim, energy.channels, energy.value_range),
    )


def _own_settings(feature: Feature) -> dict[str, Any]:
    """Return what `using` set to a number or a text, which tells a function's features apart."""
    simple = str | int | float | np.number
    return {k: repr(plain(v)) for k, v in feature.params.items() if isinstance(v, simple)}


def _build(record: EnergyRecord, given: Sequence[Feature]) -> GridEnergy:
    loss, cleanup, unused = record.loss, record.cleanup_connectivity, list(given)
    pixel_weight = None if loss.pixel_weight is None else MissingFunction(loss.pixel_weight)
    return GridEnergy(
        [_find(feature, record, unused) for feature in record.features],
        connectivity=record.connectivity,
        loss=HammingLoss(loss.class_weight, pixel_weight, loss.per_area),
        scale=record.scale,
        ndim=record.ndim,
        intensity=record.intensity,
        channels=record.channels,
        value_range=record.value_range,
        constraints=[StarConvexity(**star.model_dump()) for star in record.constraints],
        cleanup=None if cleanup is None else KeepConnected(cleanup),
        refits=record.refits,
    )


def _find(wanted: FeatureRecord, energy: EnergyRecord, unused: list[Feature]) -> Feature:
    """Return a built-in feature, or take the first of the user's that matches out of the list."""
    if wanted.built_in:
        if wanted.name not in BUILT_IN:
            raise InputError(f"needs a built-in feature {wanted.name!r}; upgrade structlearn")
        return BUILT_IN[wanted.name].using(**wanted.settings)
    named = [feature for feature in unused if getattr(feature, "name", None) == wanted.name]
    if not named:
        raise InputError(
            f"needs your feature {wanted.name!r}; pass it again, with features=[...] in Python or"
            " --features FILE.py on the command line"
        )
    for feature in named:
        same_kind = (feature.kind, feature.stateful) == (wanted.kind, wanted.stateful)
        values = probe(feature, energy.ndim, energy.channels, energy.value_range)
        if same_kind and _own_settings(feature) == wanted.settings and agrees(wanted.probe, values):
            unused.remove(feature)
            return feature
    raise InputError(
        f"feature {wanted.name!r} no longer gives the values that the model was trained on;"
        " restore the function, or train again"
    )
