"""Simulated users. A robot sees the truth, and returns new strokes or None when it is done."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from structlearn.errors import check_choice, check_count
from structlearn.interaction.brush import dab
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import Labels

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


ROBOTS: dict[str, Callable[[int], Robot]] = {"random": RandomRobot, "center": CenterRobot}


def get_robot(robot: str | Robot, radius: int = 4) -> Robot:
    """Return a built-in robot by name, with this brush, or the user's own as it is."""
    if callable(robot):
        return robot
    check_choice("robot", robot, ROBOTS)
    check_count("brush_radius", radius, least=0)
    return ROBOTS[robot](int(radius))


def deepest_error(labels: Labels, truth: Labels) -> int | None:
    """Return the flat index of the pixel farthest inside the largest wrong region, if any.

    A region has one true label, and is connected through corners too.
    """
    from scipy import ndimage

    wrong = (labels != truth) & (truth >= 0)
    largest, area = None, 0
    for label in np.flatnonzero(np.bincount(truth[wrong])):
        candidates = wrong & (truth == label)
        regions, _ = ndimage.label(candidates, np.ones((3,) * truth.ndim))
        areas = np.bincount(regions[candidates])
        if areas.max() > area:
            largest, area = regions == areas.argmax(), areas.max()
    if largest is None:
        return None
    (box,) = ndimage.find_objects(largest.view(np.uint8))
    depth = ndimage.distance_transform_edt(np.pad(largest[box], 1))
    inside_box = np.unravel_index(depth.argmax(), depth.shape)
    position = [span.start + offset - 1 for span, offset in zip(box, inside_box, strict=True)]
    return int(np.ravel_multi_index(position, truth.shape))
