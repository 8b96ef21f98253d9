"""A segmentation and its edits, the robots that make them, and how well that goes."""

from structlearn.interaction.brush import dab
from structlearn.interaction.evaluation import evaluate
from structlearn.interaction.measures import Scores, boundary_price, estimate, paired_difference
from structlearn.interaction.robots import ROBOTS, CenterRobot, RandomRobot, Robot, get_robot
from structlearn.interaction.segmentation import Segmentation

__all__ = [
    "ROBOTS",
    "CenterRobot",
    "RandomRobot",
    "Robot",
    "Scores",
    "Segmentation",
    "boundary_price",
    "dab",
    "estimate",
    "evaluate",
    "get_robot",
    "paired_difference",
]
