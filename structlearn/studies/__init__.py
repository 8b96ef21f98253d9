"""The papers' experiments, and plots."""

from structlearn.studies.plots import plot_error_by_stroke, plot_weight_path

__all__ = ["plot_error_by_stroke", "plot_weight_path"]
