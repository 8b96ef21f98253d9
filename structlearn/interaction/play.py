"""The one loop in which a robot works on a segmentation, in training and in evaluation alike."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from structlearn.errors import InputError
from structlearn.interaction.robots import Robot
from structlearn.interaction.segmentation import Segmentation
from structlearn.labels import Labels, read_only

Seed = int | np.random.Generator | np.random.RandomState | None


def play(
    segmentation: Segmentation, truth: Labels, robot: Robot, rng: np.random.Generator
) -> Iterator[bool]:
    """Give the robot one turn per item, and yield whether it added strokes."""
    truth = read_only(truth)
    while True:
        strokes = robot(segmentation, truth, rng)
        if strokes is not None:
            try:
                segmentation.add(strokes)
            except InputError as error:
                raise InputError(f"after the robot's stroke: {error}") from error.__cause__
        yield strokes is not None


def results_of_play(
    segmentation: Segmentation,
    truth: Labels,
    robot: Robot,
    n_strokes: int,
    seed: np.random.SeedSequence,
) -> Iterator[Labels]:
    """Yield the labels before the robot's first turn, and after each."""
    yield segmentation.labels
    for _ in islice(play(segmentation, truth, robot, np.random.default_rng(seed)), n_strokes):
        yield segmentation.labels


def example_seeds(random_state: Seed, count: int) -> list[np.random.SeedSequence]:
    """Return a seed per example, so that results do not depend on the order of the work."""
    entropy = np.random.default_rng(random_state).integers(2**63)
    return np.random.SeedSequence(int(entropy)).spawn(count)
