"""Inputs, masks and strokes as users pass them, lined up example by example."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from structlearn.errors import InputError


class Case(NamedTuple):
    name: str
    x: Any
    mask: Any
    strokes: ArrayLike | None


def as_cases(
    X: Iterable[Any],
    masks: Iterable[ArrayLike] | None,
    strokes: Iterable[ArrayLike | None] | None,
    names: Sequence[str] | None = None,
) -> list[Case]:
    inputs = list(X)
    if not inputs:
        raise InputError("the set of examples is empty; at least one is needed")
    if names is None:
        names = [f"example {index}" for index in range(len(inputs))]
    columns = []
    for what, given in {"names": names, "masks": masks, "stroke arrays": strokes}.items():
        columns.append([None] * len(inputs) if given is None else list(given))
        if len(columns[-1]) != len(inputs):
            raise InputError(f"got {len(inputs)} inputs but {len(columns[-1])} {what}")
    return [
        Case(str(name), x, mask, marks)
        for x, name, mask, marks in zip(inputs, *columns, strict=True)
    ]
