"""Simulated users. A robot sees the truth, and returns new strokes or None when it is done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import check_choice, check_count
from structlearn.interaction.brush import dab
from structlearn.interaction.lookahead import HammingRobot, InfluenceRobot, SensitivityRobot
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import UNLABELLED, Labels

Robot = Callable[[Segmentation, Labels, np.random.Generator], Labels | None]


@dataclass(frozen=True)
class RandomRobot:
    """Puts the brush on any labelled pixel, without a look at the segmentation."""

    radius: int = 4

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        centre = int(rng.random() * truth.size)
        if truth.item(centre) < 0:
            labelled = np.flatnonzero(truth >= 0)
            if not len(labelled):
                return None
            centre = int(rng.choice(labelled))
        return dab(truth, centre, self.radius)


@dataclass(frozen=True)
class CenterRobot:
    """Puts the brush on the deepest pixel of the largest wrong region."""

    radius: int = 4

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        centre = deepest_error(segmentation.labels, truth)
        return None if centre is None else dab(truth, centre, self.radius)


@dataclass(frozen=True)
class GulshanRobot:
    """`CenterRobot` with a wider brush that is clipped to the true label, and not shrunk."""

    radius: int = 8

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        if (centre := deepest_error(segmentation.labels, truth)) is None:
            return None
        return dab(np.where(truth == truth.item(centre), truth, UNLABELLED), centre, self.radius)


@dataclass(frozen=True)
class ClickRobot:
    """Marks the one deepest pixel of the missed or the false area; the false one on a tie."""

    radius: int = 0

    def __call__(
        self, segmentation: Segmentation, truth: Labels, rng: np.random.Generator
    ) -> Labels | None:
        wrong = _wrong_by_label(segmentation.labels, truth)
        best = max(map(_deepest, wrong), key=lambda found: found[1], default=None)
        return None if best is None else dab(truth, best[0], self.radius)


ROBOTS: dict[str, Callable[..., Robot]] = {
    "random": RandomRobot,
    "center": CenterRobot,
    "sensit": SensitivityRobot,
    "roi": InfluenceRobot,
    "hamming": HammingRobot,
    "gulshan": GulshanRobot,
    "click": ClickRobot,
}


def get_robot(robot: str | Robot, radius: int | None = None) -> Robot:
    """Return a built-in robot by name, with this brush or else its own, or a user's as it is."""
    if callable(robot):
        return robot
    check_choice("robot", robot, ROBOTS)
    if radius is None:
        return ROBOTS[robot]()
    check_count("brush_radius", radius, least=0)
    return ROBOTS[robot](int(radius))


def deepest_error(labels: Labels, truth: Labels) -> int | None:
    """Return the flat index of the pixel farthest inside the largest wrong region, if any.

    A region has one true label, and is connected through corners too.
    """
    from scipy import ndimage

    largest, area = None, 0
    for wrong in _wrong_by_label(labels, truth):
        if np.count_nonzero(wrong) > area:
            regions, _ = ndimage.label(wrong, np.ones((3,) * truth.ndim))
            areas = np.bincount(regions[wrong])
            if areas.max() > area:
                largest, area = regions == areas.argmax(), areas.max()
    return None if largest is None else _deepest(largest)[0]


def _wrong_by_label(labels: Labels, truth: Labels) -> Iterator[NDArray[np.bool_]]:
    wrong = (labels != truth) & (truth >= 0)
    for label in np.flatnonzero(np.bincount(truth[wrong])).tolist():
        yield wrong & (truth == label)


def _deepest(region: NDArray[np.bool_]) -> tuple[int, float]:
    """Return the flat index and the depth of the pixel farthest from the outside or the frame."""
    from scipy import ndimage

    (box,) = ndimage.find_objects(region.view(np.uint8))
    depth = ndimage.distance_transform_edt(np.pad(region[box], 1))
    inside_box = np.unravel_index(depth.argmax(), depth.shape)
    position = [span.start + offset - 1 for span, offset in zip(box, inside_box, strict=True)]
    return int(np.ravel_multi_index(position, region.shape)), depth[inside_box]
