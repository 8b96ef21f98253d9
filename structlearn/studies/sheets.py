"""Pictures of segmentations with their strokes."""

from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from structlearn.datasets import Dataset
from structlearn.interaction import Robot, Scores
from structlearn.interaction.play import example_seeds, results_of_play
from structlearn.labels import Labels
from structlearn.systems import System

KEY = "Yellow: the result. White: the truth. Green and red: object and background strokes."

_STROKE_COLOURS = np.array([(1, 0, 0, 1), (0, 0.9, 0, 1), (0, 0, 0, 0)])
_N_WORST = 5


def draw_case(ax: Axes, image: Any, mask: Any, truth: Labels, strokes: Labels, title: str) -> None:
    ax.imshow(image, cmap="gray")
    ax.imshow(_STROKE_COLOURS[strokes])
    for region, colour, width in ((truth > 0, "white", 0.7), (mask, "yellow", 1.2)):
        if region.any() and not region.all() and min(region.shape) > 1:
            ax.contour(region, [0.5], colors=colour, linewidths=width)
    ax.set_title(title, fontsize="small", parse_math=False)
    ax.set_axis_off()


def worst_cases(
    systems: Mapping[str, System],
    scores: Mapping[str, Scores],
    data: Dataset,
    robot: Robot,
    n_strokes: int,
    random_state: int,
) -> Figure:
    """Play again each system's images of the lowest mean IoU, and draw how they end."""
    count, seeds = min(_N_WORST, len(data.images)), example_seeds(random_state, len(data.images))
    figure = Figure(figsize=(max(3 * count, 7), 2.7 * len(systems) + 0.3), layout="constrained")
    rows = figure.subplots(len(systems), count, squeeze=False)
    for row, (name, system) in zip(rows, systems.items(), strict=True):
        for ax, k in zip(row, scores[name].iou.mean(axis=1).argsort(), strict=False):
            image, truth = data.images[k], data.masks[k]
            played = system.start(image, data.strokes and data.strokes[k])
            deque(results_of_play(played, truth, robot, n_strokes, seeds[k]), maxlen=0)
            title = f"{name}\n{Path(data.names[k]).name}, IoU {scores[name].iou[k, -1]:.0f}%"
            draw_case(ax, image, played.mask, truth, played.strokes, title)
    figure.supxlabel(KEY, fontsize="small", color="0.35")
    return figure
