"""Binary energies on images, declared by their feature functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from structlearn.energies.grid_problem import GridProblem
from structlearn.energies.intensity import (
    Intensity,
    as_floats,
    channel_count,
    checked_image,
    fitted_intensity,
    float_range,
)
from structlearn.energies.loss import HammingLoss
from structlearn.energies.protocol import Energy, WeightSpace
from structlearn.energies.shapes import KeepConnected, StarConvexity
from structlearn.energies.stored import estimate_gram
from structlearn.errors import InputError, check_choice, check_count
from structlearn.features import Feature
from structlearn.inference.lattice import grid_lattice, neighbour_offsets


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
    value_range: where the features are probed for a model file. Training on floats widens it.
    constraints: `StarConvexity` rules that every labelling obeys, in learning too.
    cleanup: a `KeepConnected` that predictions pass through.
    refits: how often a prediction computes the stateful features again, with its own result as
        the last mask, and cuts again.
    """

    features: Sequence[Feature]
    connectivity: int | None = None
    loss: HammingLoss = field(default_factory=HammingLoss)
    scale: Literal["rms"] | None = None
    ndim: int = 2
    intensity: Intensity = "auto"
    channels: int | None = None
    value_range: tuple[float, float] = (0, 1)
    constraints: Sequence[StarConvexity] = ()
    cleanup: KeepConnected | None = None
    refits: int = 0

    def __post_init__(self) -> None:
        self.features = list(self.features)
        if not self.features:
            raise InputError("a GridEnergy needs at least one feature")
        for feature in self.features:
            if not isinstance(feature, Feature):
                name = getattr(feature, "__name__", feature)
                raise InputError(f"{name!r} is not a feature: decorate it with @unary or @pairwise")
        check_choice("scale", self.scale, (None, "rms"))
        named = ("auto", "depth", "percentiles")
        if np.shape(self.intensity) == (2,):
            self.intensity = float(self.intensity[0]), float(self.intensity[1])
        elif self.intensity not in named:
            raise InputError(f"intensity must be (low, high) or in {named}, got {self.intensity!r}")
        if self.connectivity is None:
            self.connectivity = 2 * self.ndim
        neighbour_offsets(self.ndim, self.connectivity)
        check_count("refits", self.refits, least=0)
        rules: Any = self.constraints
        if not isinstance(rules, Sequence) or not all(isinstance(r, StarConvexity) for r in rules):
            raise InputError(f"constraints must be a list of StarConvexity, got {rules!r}")
        if self.cleanup is not None:
            if not isinstance(self.cleanup, KeepConnected):
                raise InputError(f"cleanup must be a KeepConnected or None, got {self.cleanup!r}")
            neighbour_offsets(self.ndim, self.cleanup.connectivity)

    @property
    def needs_strokes(self) -> bool:
        return bool(self.constraints or self.cleanup or any(f.stateful for f in self.features))

    def bind(self, x: Any) -> GridProblem:
        image = checked_image(x, self.ndim, self.channels)
        if self.needs_strokes:
            image = image.copy()  # it is read after every stroke, whatever the caller does with it
        lattice = grid_lattice(image.shape[: self.ndim], self.connectivity or 0)
        return GridProblem(self, partial(as_floats, image, self.intensity), lattice)

    def adapted(self, X: Sequence[Any], Y: Sequence[Any]) -> "GridEnergy":
        images = [np.asarray(x) for x in X]
        intensity = fitted_intensity(images) if self.intensity == "auto" else self.intensity
        channels = self.channels
        if channels is None:
            channels = max(channel_count(image, self.ndim) for image in images)
        return replace(
            self, intensity=intensity, channels=channels, value_range=float_range(images)
        )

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
