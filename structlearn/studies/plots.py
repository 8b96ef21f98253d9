"""Plots of learning and of evaluation. Each draws on given axes, or on a new figure's."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from structlearn.interaction import Scores
from structlearn.io import replacing

_MOST_LABELS = 8


def plot_error_by_stroke(scores: Mapping[str, Scores], ax: Axes | None = None) -> Axes:
    """Draw the mean error of each system in what `evaluate` returned."""
    ax = plot_by_stroke(
        {n: own.error_by_stroke for n, own in scores.items()}, "Wrong pixels (%)", ax
    )
    ax.set_ylim(bottom=0)
    return ax


def plot_by_stroke(series: Mapping[str, Any], quantity: str, ax: Axes | None = None) -> Axes:
    ax = _by_stroke(ax, quantity)
    styles = ["-" if index < 10 else "--" for index in range(len(series))]  # there are ten colours
    lines = [
        ax.plot(values, style)[0] for values, style in zip(series.values(), styles, strict=True)
    ]
    _legend(ax, lines, list(series))
    return ax


def curves(scores: Mapping[str, Scores]) -> Figure:
    """Draw each system's mean error and mean IoU, side by side."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    errors, overlaps = figure.subplots(1, 2)
    plot_error_by_stroke(scores, errors)
    plot_by_stroke({name: own.iou_by_stroke for name, own in scores.items()}, "IoU (%)", overlaps)
    return figure


def plot_weight_path(svm: Any, ax: Axes | None = None) -> Axes:
    """Draw a fitted `DynamicSVM`'s weights by round. Of many, the largest are named."""
    ax, path = _by_stroke(ax, "Weight"), svm.coef_path_
    named = np.sort(np.argsort(-np.abs(path).max(axis=0), kind="stable")[:_MOST_LABELS])
    if len(named) < path.shape[1]:
        ax.plot(np.delete(path, named, axis=1), color="0.85", linewidth=0.7)
    _legend(ax, ax.plot(path[:, named]), [svm.feature_names_[index] for index in named])
    return ax


def plot_samples(images: Sequence[Any], masks: Sequence[Any], ax: Axes, columns: int = 4) -> Axes:
    """Draw images of one size in a grid, with their objects outlined."""
    height, width = np.shape(masks[0])
    for index, (image, mask) in enumerate(zip(images, masks, strict=True)):
        top, left = (index // columns) * (height + 2), (index % columns) * (width + 2)
        ax.imshow(image, extent=(left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5))
        if np.any(mask) and not np.all(mask):
            grid = left + np.arange(width), top + np.arange(height)
            ax.contour(*grid, mask, [0.5], colors="white", linewidths=1)
    ax.set(xlim=(-1, columns * (width + 2) - 2), ylim=(top + height, -1))
    ax.set_axis_off()
    return ax


def save_figure(figure: Figure, path: str | PathLike[str]) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:], dpi=120)


def _by_stroke(ax: Axes | None, quantity: str) -> Axes:
    if ax is None:
        ax = Figure(layout="constrained").add_subplot()
    ax.set(xlabel="Strokes", ylabel=quantity, xmargin=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes, lines: Sequence[Any], names: Sequence[str]) -> None:
    """Users' names stay text, even with dollar signs or a leading underscore."""
    for text in ax.legend(lines, names, frameon=False).get_texts():
        text.set_parse_math(False)
