"""Estimators to and from model files."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, get_args

import numpy as np

from structlearn.errors import InputError
from structlearn.features import Feature
from structlearn.storage import Model, read_model, write_model
from structlearn.storage.model_file import MissingFunction, function_name, plain
from structlearn.storage.schema import EstimatorRecord

# What is as large as the training set, such as `stroke_rounds_`, stays out of the file.
_RESULTS = (
    *("C_", "objective_", "lower_bound_", "gap_", "certified_", "n_iter_", "had_strokes_"),
    *("coef_path_", "objective_path_", "interaction_path_", "gap_path_", "best_round_"),
)
_KINDS: Any = get_args(EstimatorRecord.model_fields["kind"].annotation)
_OF_THE_RUN = ("energy", "n_jobs", "verbose")


def save_model(svm: Any, path: str | PathLike[str]) -> None:
    params = {k: v for k, v in svm.get_params(deep=False).items() if k not in _OF_THE_RUN}
    if not isinstance(params.get("random_state"), int | np.integer):
        params.pop("random_state", None)
    functions = {k: function_name(params.pop(k)) for k in list(params) if callable(params[k])}
    estimator = EstimatorRecord(
        kind=next(kind for base in type(svm).__mro__ for kind in _KINDS if base.__name__ == kind),
        params=plain(params),
        functions=functions,
        results=plain({name: getattr(svm, name) for name in _RESULTS if hasattr(svm, name)}),
    )
    write_model(path, Model(svm.energy_, svm.feature_names_, svm.coef_, estimator))


def load_model(path: str | PathLike[str], features: Iterable[Feature] = ()) -> Any:
    """Return the fitted estimator that `save` wrote. Pass your own features again."""
    from structlearn import learning

    model = read_model(path, features)
    if (record := model.estimator) is None:
        raise InputError(f"{path}: holds a system but no estimator; open it with load_system")
    svm = getattr(learning, record.kind)(model.energy)
    params = record.params | {key: MissingFunction(name) for key, name in record.functions.items()}
    if unknown := (params.keys() - svm.get_params(deep=False)) | (record.results.keys() - _RESULTS):
        raise InputError(f"{path}: is damaged: {record.kind} has no {min(unknown)!r}")
    svm.set_params(**params)
    for name, value in record.results.items():
        setattr(svm, name, np.array(value) if isinstance(value, list) else value)
    svm.energy_, svm.coef_, svm.feature_names_ = model.energy, model.weights, model.weight_names
    return svm
