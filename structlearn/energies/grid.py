"""Binary energies on images, declared by their feature functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np

from structlearn.energies.grid_problem import GridProblem
from structlearn.energies.intensity import (
    Intensity,
    as_floats,
    channel_count,
    checked_image,
    fitted_intensity,
)
from structlearn.energies.loss import HammingLoss
from structlearn.energies.protocol import Energy, WeightSpace
from structlearn.energies.stored import estimate_gram
from structlearn.errors import InputError, check_choice
from structlearn.features import Feature
from structlearn.inference.lattice import Lattice, neighbour_offsets
from structlearn.labels import Shape


@dataclass
class GridEnergy(Energy):
    """`-sum(w_f * f[p] over object pixels) + sum(w_g * g[p, q] / length over cut edges)`.

    features: `@unary` and `@pairwise` functions. The weights follow their order and their columns'.
    connectivity: 4 or 8 neighbours; in 3-D 6, 18 or 26. The default is the least.
    loss: what a wrong pixel costs in learning.
    scale: "rms" regularises each weight times its feature's root mean square in the training set,
        so that the features' units do not matter. The weights stay in raw units.
    ndim: the number of axes before the channels.
    intensity: how integers wider than 8 bits become [0, 1]: a `(low, high)` range, each image's
        "percentiles", the top of its bit "depth", or "auto" for the training set's range.
    channels: the images' number of channels, 0 for no channel axis. Training sets it.
    """

    features: Sequence[Feature]
    connectivity: int | None = None
    loss: HammingLoss = field(default_factory=HammingLoss)
    scale: Literal["rms"] | None = None
    ndim: int = 2
    intensity: Intensity = "auto"
    channels: int | None = None

    def __post_init__(self) -> None:
        self.features = list(self.features)
        if not self.features:
            raise InputError("a GridEnergy needs at least one feature")
        for feature in self.features:
            if not isinstance(feature, Feature):
                name = getattr(feature, "__name__", feature)
                raise InputError(f"{name!r} is not a feature: decorate it with @unary or @pairwise")
        check_choice("scale", self.scale, (None, "rms"))
        rules = ("auto", "depth", "percentiles")
        if self.intensity not in rules and np.shape(self.intensity) != (2,):
            raise InputError(f"intensity must be (low, high) or in {rules}, got {self.intensity!r}")
        if self.connectivity is None:
            self.connectivity = 2 * self.ndim
        neighbour_offsets(self.ndim, self.connectivity)

    def bind(self, x: Any) -> GridProblem:
        image = checked_image(x, self.ndim, self.channels)
        lattice = _lattice(image.shape[: self.ndim], self.connectivity)
        return GridProblem(self.features, partial(as_floats, image, self.intensity), lattice)

    def adapted(self, X: Sequence[Any], Y: Sequence[Any]) -> "GridEnergy":
        images = [np.asarray(x) for x in X]
        intensity = fitted_intensity(images) if self.intensity == "auto" else self.intensity
        channels = self.channels
        if channels is None:
            channels = max(channel_count(image, self.ndim) for image in images)
        return replace(self, intensity=intensity, channels=channels)

    def check_alike(self, problem: Any, first: Any) -> None:
        problem.stored.check_columns(first.stored, "of every example")

    def weight_space(self, problems: Sequence[Any]) -> WeightSpace:
        first: GridProblem = problems[0]
        names = first.stored.names
        squares, counts = np.sum([problem.stored.sizes() for problem in problems], axis=0)
        scale = np.ones(len(names))
        if self.scale == "rms":
            scale = np.where(squares > 0, np.sqrt(squares / np.maximum(counts, 1)), 1)
        gram = estimate_gram([problem.stored for problem in problems], squares)
        return WeightSpace(names, first.stored.is_edge, scale, gram / len(problems))


@lru_cache(maxsize=256)
def _lattice(shape: Shape, connectivity: int) -> Lattice:
    return Lattice(shape, neighbour_offsets(len(shape), connectivity))
