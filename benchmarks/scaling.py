"""How memory and the time per pass grow with ten times the images, and ten times the pixels."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

from benchmarks.measure import best_time, megabytes
from structlearn import GridEnergy, StructuredSVM
from structlearn.datasets import make_gp_images
from structlearn.features import bias, contrast, filter_bank, ising
from structlearn.learning.cutting_planes import CuttingPlanes, Pass

SIZES = [(10, 160), (100, 160), (10, 506)]


def measure(n_images: int, size: int, seed: int) -> tuple[float, float]:
    """Return a fit's megabytes beyond its inputs, and its milliseconds per pass."""
    images, masks = make_gp_images(n_images, size, seed)
    for image, mask in zip(images, masks, strict=True):
        image[mask, 0] += 0.3
    svm = StructuredSVM(GridEnergy([bias, filter_bank, ising, contrast], 8, scale="rms"), C=1)
    svm.fit([images[0][:20, :20]], [masks[0][:20, :20]])  # loads the kernels
    before, solve, times = megabytes("VmRSS"), CuttingPlanes.solve, []

    def timed_solve(learner: CuttingPlanes, tol: float) -> Pass:
        seconds, bounds = best_time(partial(solve, learner, tol), seconds=0)
        times.append(seconds / len(learner.passes))
        return bounds

    with mock.patch.object(CuttingPlanes, "solve", timed_solve):
        svm.fit(images, masks)
        memory = megabytes("VmHWM") - before
        svm.fit(images, masks).fit(images, masks)
    return memory, 1e3 * min(times)


def run(seed: int) -> None:
    print(f"\n{'Scaling':42}", *(f"{name:>10}" for name in ("MB", "ratio", "ms a pass", "ratio")))
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        results = [pool.submit(measure, *size, seed).result() for size in SIZES]
    for (n_images, size), (memory, pace) in zip(SIZES, results, strict=True):
        numbers = memory, memory / results[0][0], pace, pace / results[0][1]
        print(f"{f'{n_images} of {size}x{size}':42}", *(f"{number:10.1f}" for number in numbers))
