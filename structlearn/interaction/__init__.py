"""A segmentation and its edits, the robots that make them, and how well that goes."""

from structlearn.interaction.brush import dab
from structlearn.interaction.evaluation import Scores, evaluate, paired_difference
from structlearn.interaction.robots import CenterRobot, RandomRobot, Robot, get_robot
from structlearn.interaction.segmentation import Segmentation

__all__ = [
    "CenterRobot",
    "RandomRobot",
    "Robot",
    "Scores",
    "Segmentation",
    "dab",
    "evaluate",
    "get_robot",
    "paired_difference",
]
