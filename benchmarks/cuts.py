"""Time `grid_cut` and `GridGraph` beside PyMaxflow on one core, and compare their peak memory.

Times run from arrays to mask. PyMaxflow is given the quicker of ready-made edge lists and
`add_grid_edges`, and after a stroke it reuses its flow and trees too.
"""

import itertools
import multiprocessing
import pickle
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import maxflow  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from benchmarks.measure import best_time, megabytes
from structlearn.inference import GridGraph, grid_cut
from structlearn.inference.lattice import Lattice, Offset, neighbour_offsets

Array = NDArray[Any]
Weights = dict[Offset, Array]
Edges = tuple[Array, Array, Array]

IMAGE_SHAPES: list[tuple[int, ...]] = [(40, 40), (161, 241), (375, 500), (900, 1200)]
VOLUMES = [((32, 32, 32), 6), ((48, 48, 48), 26), ((128, 128, 128), 6)]
SMOOTHINGS = (2, 15)
N_STROKES, BRUSH_RADIUS, CLAMP = 11, 8, 1e6


def generated_image(shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a textured, noisy image of blobs, and the costs that its intensities suggest."""

    def field(length: float) -> Array:
        values = ndimage.gaussian_filter(rng.normal(size=shape), length)
        return (values - values.mean()) / values.std()

    image = np.sign(field(min(shape) / 12) - 0.4) + 0.8 * field(2) + 0.5 * field(0)
    return image[..., None], -image


def photo(path: Path, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return a photo, and costs from a Gaussian each for the colours of its middle and its rim."""
    with Image.open(path) as file:
        image = np.asarray(file.convert("RGB").resize((shape[1], shape[0]))) / 255
    radius = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij"))

    def surprise(colours: Array) -> Array:
        covariance, away = np.cov(colours.T) + 1e-3 * np.eye(3), image - colours.mean(axis=0)
        distance = (away @ np.linalg.inv(covariance) * away).sum(axis=-1)
        return (distance + np.linalg.slogdet(covariance)[1]) / 2

    return image, surprise(image[radius < 0.4]) - surprise(image[radius > 0.9])


def contrast_weights(image: Array, connectivity: int, smoothing: float) -> tuple[Weights, Edges]:
    """Return the same edges by offset and as lists of flat ends and weights."""
    shape = image.shape[:-1]
    lattice = Lattice(shape, neighbour_offsets(len(shape), connectivity))
    present = lattice.by_offset(lattice.has_edge())
    weights, lists = {}, []
    for (offset, has_edge), shift in zip(present.items(), lattice.shifts, strict=True):
        neighbour = np.roll(image, np.negative(offset), tuple(range(len(shape))))
        change = ((image - neighbour) ** 2).sum(axis=-1)
        similarity = np.exp(-change / (2 * change[has_edge].mean() + 1e-12))
        weights[offset] = has_edge * similarity * smoothing / np.linalg.norm(offset)
        starts = np.flatnonzero(has_edge)
        lists.append((starts, starts + shift, weights[offset][has_edge]))
    p, q, weight = map(np.concatenate, zip(*lists, strict=True))
    return weights, (p, q, weight)


def problems(photos: Path | None, seed: int) -> Iterator[tuple[str, Array, Weights, Edges]]:
    rng = np.random.default_rng(seed)
    files = sorted(photos.iterdir()) if photos else []
    files = [file for file in files if file.suffix.lower() in Image.registered_extensions()]
    if photos and not files:
        raise SystemExit(f"{photos} holds no images")
    flat = list(itertools.product(IMAGE_SHAPES, (4, 8), SMOOTHINGS))
    cases = [("generated", *case) for case in flat] + [("photo", *case) for case in flat if files]
    cases += [("generated", shape, connectivity, 1) for shape, connectivity in VOLUMES]
    for kind, shape, connectivity, smoothing in cases:
        if kind == "photo":
            image, cost = photo(files[rng.integers(len(files))], shape)
        else:
            image, cost = generated_image(shape, rng)
        name = f"{kind:10}{'x'.join(map(str, shape)):>12}{connectivity:11}{smoothing:10}"
        yield name, cost, *contrast_weights(image, connectivity, smoothing)


def peer_graph(cost: Array, edges: Weights | Edges) -> tuple[Any, Array]:
    """Return PyMaxflow's solved graph and its nodes."""
    n_edges = len(edges) * cost.size if isinstance(edges, dict) else len(edges[0])
    graph = maxflow.GraphFloat(cost.size, n_edges)
    nodes = graph.add_grid_nodes(cost.shape)
    if isinstance(edges, dict):
        for offset, weight in edges.items():
            structure = np.zeros((3,) * cost.ndim)
            structure[tuple(np.add(offset, 1))] = 1
            graph.add_grid_edges(nodes, weight, structure, symmetric=True)
    else:
        graph.add_edges(*edges, edges[2])
    graph.add_grid_tedges(nodes, cost, 0)
    graph.maxflow()
    return graph, nodes


def peer_cut(cost: Array, edges: Weights | Edges) -> Array:
    graph, nodes = peer_graph(cost, edges)
    return graph.get_grid_segments(nodes)


def check_energies(ours: Array, theirs: Array, cost: Array, edges: Edges) -> None:
    p, q, weight = edges
    energies = [cost[y].sum() + weight[y.flat[p] != y.flat[q]].sum() for y in (ours, theirs)]
    if not np.isclose(energies[0], energies[1], rtol=1e-12, atol=1e-9):
        raise SystemExit(f"the energies differ: ours {energies[0]}, PyMaxflow's {energies[1]}")


def time_cold(cost: Array, weights: Weights, edges: Edges) -> tuple[float, float]:
    ours, mask = best_time(partial(grid_cut, cost, weights))
    runs = [best_time(partial(peer_cut, cost, given)) for given in (weights, edges)]
    for _, their_mask in runs:
        check_energies(mask, their_mask, cost, edges)
    return ours, min(seconds for seconds, _ in runs)


def time_strokes(cost: Array, weights: Weights, edges: Edges, seed: int) -> tuple[float, float]:
    """Return the median times to cut again after strokes that each contradict the last mask."""
    rng, cost = np.random.default_rng(seed), cost.copy()
    graph, (peer, nodes) = GridGraph(cost, weights), peer_graph(cost, edges)
    mask, (rows, columns) = graph.solve(), np.indices(cost.shape)
    ours, theirs = [], []
    for row, column in rng.integers(cost.shape, size=(N_STROKES, 2)):
        disc = np.nonzero(np.hypot(rows - row, columns - column) <= BRUSH_RADIUS)
        clamp = CLAMP if mask[row, column] else -CLAMP
        change, cost[disc] = clamp - cost[disc], clamp
        start = time.perf_counter()
        graph.set_cost(disc, clamp)
        mask = graph.solve()
        middle = time.perf_counter()
        peer.add_grid_tedges(nodes[disc], change, 0)
        peer.mark_grid_nodes(nodes[disc])
        peer.maxflow(reuse_trees=True)
        their_mask = peer.get_grid_segments(nodes)
        theirs.append(time.perf_counter() - middle)
        ours.append(middle - start)
        check_energies(mask, their_mask, cost, edges)
    return statistics.median(ours), statistics.median(theirs)


def added_memory(cut: Callable[[Array, Weights], Array], problem_file: Path) -> float:
    """Return the megabytes by which a cut raises the peak of a process that holds its inputs."""
    cut(np.ones((2, 2)), {(0, 1): np.ones((2, 2))})  # loads the compiled code
    with problem_file.open("rb") as file:
        cost, weights = pickle.load(file)
    before = megabytes("VmRSS")
    cut(cost, weights)
    return megabytes("VmHWM") - before


def peak_memories(cost: Array, weights: Weights) -> list[float]:
    """Measure each solver in a fresh process, since a peak never falls."""
    fresh = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool,
    ):
        problem_file = Path(folder, "problem.pickle")
        problem_file.write_bytes(pickle.dumps((cost, weights), protocol=5))
        return list(pool.map(added_memory, (grid_cut, peer_cut), [problem_file] * 2))


def run(photos: Path | None, seed: int) -> None:
    """Print tables of cold cuts, of cuts after a stroke, and of peak memory."""
    grid_cut([0], {})  # compiles
    case = f"{'image':10}{'shape':>12}{'neighbours':>11}{'smoothing':>10}"
    columns = f"{'ours':>10}{'PyMaxflow':>11}{'ratio':>8}"
    strokes = [f"\nAfter a stroke, ms\n{case}{columns}{'to a cold PyMaxflow':>21}"]
    memories, ratios = [f"\nPeak memory beyond the inputs, MB\n{case}{columns}"], []

    def row(name: str, ours: float, theirs: float) -> str:
        return f"{name}{ours:10.2f}{theirs:11.2f}{theirs / ours:8.1f}"

    print(f"Cold cuts, ms\n{case}{columns}")
    for name, cost, weights, edges in problems(photos, seed):
        ours, cold = time_cold(cost, weights, edges)
        ratios.append(cold / ours)
        print(row(name, 1e3 * ours, 1e3 * cold), flush=True)
        if cost.shape == IMAGE_SHAPES[2]:
            ours, theirs = time_strokes(cost, weights, edges, seed)
            strokes.append(f"{row(name, 1e3 * ours, 1e3 * theirs)}{cold / ours:21.0f}")
        if cost.size > 10**6:
            memories.append(row(name, *peak_memories(cost, weights)))
    print(f"Geometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}")
    print(*strokes, *memories, sep="\n")
