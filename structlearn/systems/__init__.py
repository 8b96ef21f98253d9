"""Energies with weights, by name or from a file."""

from structlearn.systems.named import SYSTEMS, load_system
from structlearn.systems.system import System

__all__ = ["SYSTEMS", "System", "load_system"]
