"""How much of an object a star can see, and what mere connectivity gives: Gulshan et al."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from structlearn.energies import KeepConnected, StarConvexity
from structlearn.features import State
from structlearn.inference.marginals import join
from structlearn.inference.paths import Mask
from structlearn.interaction.measures import error_and_iou, with_error
from structlearn.interaction.robots import deepest_error
from structlearn.labels import Labels, no_strokes
from structlearn.studies.lab import Lab, Report
from structlearn.studies.sheets import KEY, draw_case
from structlearn.systems import load_system
from structlearn.threads import threads

Centres = list[tuple[int, ...]]

_N_CANDIDATES, _SHARES = 40, (0, 0.1, 0.3, 0.9)
# The widest gap that DijkstraGC is asked to bridge, in pixels; its time grows with the square.
_WIDEST_GAP = 15
_CLICK = "DijkstraGC also gets a click on the part that is cut off."


def visibility(lab: Lab) -> Report:
    """Table 1: the percentage of the object that one or two centres cannot see."""
    hidden = occlusions(lab)
    is_complex = hidden[:, 0, 0] > np.median(hidden[:, 0, 0])
    rows, results = [["occlusion, %", "1 star", "2 stars", "complex, 1", "complex, 2"]], {}
    for index, share in enumerate(_SHARES):
        name = f"gsc, geodesic {share}" if share else "esc"
        columns = [*hidden[:, index].T, *hidden[is_complex, index].T]
        rows.append([name, *map(with_error, columns)])
        results[name] = dict(zip(rows[0][1:], map(np.mean, columns), strict=True))
    return Report(results, rows, {})


def occlusions(lab: Lab) -> Any:
    """Return percentages by image, geodesic share, and one or two centres."""
    data = lab.iseg.data

    def measure(k: int) -> list[list[float]]:
        image, truth = data.images[k] / 255, data.masks[k]
        both = _centres(truth, np.random.default_rng([lab.seed, k]))
        return [[_hidden(image, truth, c, share) for c in both] for share in _SHARES]

    with threads(lab.n_jobs) as workers:
        indices = range(len(data.images))
        return lab.iseg.kept(
            ("occlusions", _SHARES), lambda: workers.map(measure, indices, "Visibility")
        )


def _hidden(image: Any, truth: Labels, centres: Centres, share: float) -> float:
    """Unlabelled pixels block no view, and are not counted."""
    star = StarConvexity(share, guide="image", centres=centres)
    seen = star.forest(image, State(no_strokes(truth.shape))).visible(truth != 0)
    return 100 * float(np.mean(~seen[truth > 0]))


def _centres(truth: Labels, rng: np.random.Generator) -> tuple[Centres, Centres]:
    """Return one centre and two that suit Euclidean paths, by a search among random pixels."""
    (box,) = ndimage.find_objects((truth != 0).astype(np.uint8))
    corner, crop = np.array([span.start for span in box]), truth[box]
    candidates = list(map(tuple, rng.choice(np.argwhere(crop > 0), _N_CANDIDATES)))

    def best_beside(others: Centres) -> Centres:
        return [min(candidates, key=lambda c: _hidden(None, crop, [*others, c], 0))]

    one = best_beside([])
    second = best_beside(one)
    two = second + best_beside(second)
    return [tuple(corner + c) for c in one], [tuple(corner + c) for c in two]


def dijkstra(lab: Lab) -> Report:
    """Figure 14: GSC beside DijkstraGC, on the photo whose largest true part is cut off."""
    data, plain = lab.grabcut.data, load_system("bj")
    starts = list(zip(data.images, data.strokes or (), strict=True))
    islands = [
        _lost_part(plain.start(*start), truth)
        for start, truth in zip(starts, data.masks, strict=True)
    ]
    k = int(np.argmax([island.sum() for island in islands]))
    (image, strokes), truth = starts[k], data.masks[k]
    played: Any = plain.start(image, strokes)
    # The same energy for all three: bj's, with and without the star.
    star = replace(plain, energy=replace(played.problem.energy, constraints=[StarConvexity()]))
    masks = {"bj": played.mask, "gsc": star.start(image, strokes).mask}
    if (pixel := deepest_error(np.where(islands[k], 0, truth), truth)) is not None:
        place = tuple(map(int, np.unravel_index(pixel, truth.shape)))
        masks["DijkstraGC"] = join(played.problem.graph(played.weights), strokes == 1, place)
    figure = Figure(figsize=(12, 4), layout="constrained")
    results = {name: error_and_iou(mask.view(np.int8), truth)[1] for name, mask in masks.items()}
    for ax, (name, mask) in zip(figure.subplots(1, len(masks)), masks.items(), strict=True):
        draw_case(ax, image, mask, truth, strokes, f"{name}, IoU {results[name]:.1f}%")
    figure.supxlabel(KEY, fontsize="small", color="0.35")
    rows = [
        [Path(data.names[k]).name, "IoU, %"],
        *([n, f"{iou:.1f}"] for n, iou in results.items()),
    ]
    return Report({"image": rows[0][0], "iou": results}, rows, {"figure14.png": figure}, _CLICK)


def _lost_part(played: Any, truth: Labels) -> Mask:
    """Return the true pixels of the largest region that is near the rest, but apart from it."""
    kept = KeepConnected(4)(played.mask, played.strokes)
    regions = ndimage.label(played.mask & ~kept)[0]
    near = np.unique(regions[ndimage.distance_transform_edt(~kept) <= _WIDEST_GAP])
    parts = [(regions == region) & (truth > 0) for region in near if region]
    return max(parts, key=np.sum, default=np.zeros_like(kept))
