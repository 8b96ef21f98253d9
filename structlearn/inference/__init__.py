"""Minimisers over plain arrays."""

from structlearn.inference.grid import GridGraph, grid_cut

__all__ = ["GridGraph", "grid_cut"]
