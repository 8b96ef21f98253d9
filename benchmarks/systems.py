"""Time the named systems on one core, beside OpenCV's GrabCut and scikit-image's random walker."""

import warnings
from collections import defaultdict
from functools import partial
from statistics import median
from typing import Any

import cv2
import numpy as np
from skimage.segmentation import random_walker
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_time
from structlearn import load_system
from structlearn.datasets import Dataset
from structlearn.interaction import get_robot

N_PHOTOS, N_STROKES, N_ITERATIONS = 12, 5, 5
WALKER_MODES = ("cg_j", "cg_mg")


def once(work: Any) -> float:
    return best_time(work, seconds=0)[0]


def opencv_grabcut(image: Any, strokes: Any) -> None:
    """Its best start: every unmarked pixel is probably background."""
    labels = np.array([cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_BGD], np.uint8)[strokes]
    cv2.grabCut(image, labels, None, None, None, N_ITERATIONS, cv2.GC_INIT_WITH_MASK)


def first_mask(system: Any, image: Any, strokes: Any) -> Any:
    return system.start(image, strokes).mask


def stroke_seconds(name: str, image: Any, truth: Any, strokes: Any) -> float:
    """Return the mean time from a robot's stroke to the new mask."""
    played, robot, times = load_system(name).start(image, strokes), get_robot("gulshan"), []
    for _ in range(N_STROKES):
        if (stroke := robot(played, truth, None)) is not None:
            times.append(once(lambda stroke=stroke: (played.add(stroke), played.mask)))
    return float(np.mean(times))


def run(photos: Dataset, seed: int) -> None:
    cv2.setNumThreads(1)
    gc, rw = load_system("gc", refits=N_ITERATIONS - 1), load_system("rw", beta=130)
    chosen = np.random.default_rng(seed).choice(len(photos.images), N_PHOTOS + 1, replace=False)
    times = defaultdict(list)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for image, truth, strokes in zip(*photos.subset(chosen)[:3], strict=True):
            colour = np.dstack([image] * 3) if image.ndim == 2 else image
            walk = partial(random_walker, colour, strokes + 1, channel_axis=2)
            times["grabCut"].append(once(partial(opencv_grabcut, colour, strokes)))
            times["gc, five cuts"].append(once(partial(first_mask, gc, image, strokes)))
            times["random_walker"].append(min(once(partial(walk, mode=m)) for m in WALKER_MODES))
            times["rw"].append(once(partial(first_mask, rw, image, strokes)))
            for name in ("bj", "gscseq"):
                times[f"{name}, a stroke"].append(stroke_seconds(name, image, truth, strokes))
    # The first photo loads the kernels.
    medians = {name: 1e3 * median(own[1:]) for name, own in times.items()}
    print(f"\n{f'Median ms on {N_PHOTOS} photos':42}{'ours':>10}{'peer':>10}{'ratio':>10}")
    for name in [name for name in medians if name not in ("grabCut", "random_walker")]:
        peer = "random_walker" if name == "rw" else "grabCut"
        numbers = medians[name], medians[peer], medians[peer] / medians[name]
        print(f"{f'{name}, against {peer}':42}", *(f"{number:9.1f}" for number in numbers))
