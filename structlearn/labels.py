"""Label arrays: -1 no label, 0 background, 1 object, or 0..L-1 with more labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from structlearn.errors import InputError

Labels = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Shape = tuple[int, ...]

UNLABELLED = -1


def no_strokes(shape: Shape, dtype: DTypeLike = np.int8) -> Labels:
    strokes = np.empty(shape, dtype)
    strokes.fill(UNLABELLED)
    return strokes


def as_truth(mask: ArrayLike, shape: Shape, n_labels: int | None) -> Labels:
    """Check a true labelling, which may be boolean, and return it as signed integers."""
    mask = np.asarray(mask)
    if mask.dtype.kind not in "biuf" or (mask.dtype.kind == "f" and (mask != mask.round()).any()):
        raise InputError(f"the mask must hold whole numbers or booleans, got other {mask.dtype}")
    return _checked(mask, "the mask", shape, n_labels)


def as_strokes(strokes: ArrayLike | None, shape: Shape, n_labels: int | None) -> Labels:
    """Check strokes and return them as signed integers. None stands for no strokes."""
    if strokes is None:
        return no_strokes(shape)
    strokes = np.asarray(strokes)
    if strokes.dtype.kind != "i":
        raise InputError(
            f"strokes must be signed integers with -1 where nothing is marked, got {strokes.dtype}"
            " (a boolean or unsigned array would clamp every unmarked pixel)"
        )
    return _checked(strokes, "the stroke array", shape, n_labels)


def overlay(below: Labels, above: Labels) -> Labels:
    """Return `above` where it has a label, and `below` elsewhere."""
    return np.where(above >= 0, above, below)


def read_only(array: ArrayLike) -> NDArray[Any]:
    """Return a view to hand to users' code."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


def _checked(labels: NDArray[Any], what: str, shape: Shape, n_labels: int | None) -> Labels:
    if labels.shape != shape:
        raise InputError(f"{what} has shape {labels.shape}, but the input needs {shape}")
    if not labels.size:
        return labels.astype(np.int8)
    # On small arrays these are several times quicker than min and max.
    low, high = labels.item(labels.argmin()), labels.item(labels.argmax())
    top = 2**31 if n_labels is None else n_labels
    if low < UNLABELLED or high >= top:
        raise InputError(
            f"{what} holds the value {low if low < UNLABELLED else high}, but labels run from 0 to"
            f" {top - 1}, with -1 for no label"
        )
    return labels.astype(np.int8 if top <= 128 else np.int32, order="C")
