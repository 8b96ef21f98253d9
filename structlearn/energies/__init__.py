"""The model protocol, the energies that follow it, and losses."""

from structlearn.energies.grid import GridEnergy
from structlearn.energies.loss import HammingLoss, Loss
from structlearn.energies.protocol import Energy, Problem, Violation, WeightSpace
from structlearn.energies.shapes import KeepConnected, StarConvexity

__all__ = [
    "Energy",
    "GridEnergy",
    "HammingLoss",
    "KeepConnected",
    "Loss",
    "Problem",
    "StarConvexity",
    "Violation",
    "WeightSpace",
]
