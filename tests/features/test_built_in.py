import pickle

import numpy as np
import pytest
from scipy import ndimage, sparse, stats

from structlearn import GridEnergy, InputError, System
from structlearn.features import (
    FEATURE_SETS,
    State,
    colour_log_ratio,
    colour_mixtures,
    contrast,
    filter_bank,
    load_features,
    stroke_distance,
)
from structlearn.inference.lattice import Lattice, neighbour_offsets

RNG = np.random.default_rng(0)
IMAGE = RNG.random((40, 45, 3))


def likelihood(image, clusters):
    total = sum(len(cluster) for cluster in clusters)
    density = sum(
        len(c)
        / total
        * stats.multivariate_normal(c.mean(0), np.cov(c.T, ddof=0) + 2e-5 * np.eye(3)).pdf(image)
        for c in clusters
    )
    return 0.95 * density + 0.05


def test_mixtures_match_scipy_on_separate_clusters():
    group = RNG.integers(4, size=IMAGE.shape[:2])
    centres = np.array([[0.2, 0.2, 0.2], [0.8, 0.8, 0.2], [0.5, 0.2, 0.8], [0.5, 0.8, 0.8]])
    image = centres[group] + 0.1 * IMAGE
    background, foreground = (
        likelihood(image, [image[group == g] for g in gs]) for gs in ((0, 1), (2, 3))
    )
    found = colour_log_ratio(image, group // 2, n_components=2)
    np.testing.assert_allclose(found, np.log(foreground / background), atol=1e-4)


def test_cached_mixtures_equal_fresh_ones():
    state = State(np.full(IMAGE.shape[:2], -1))
    for row, label in [(0, 1), (5, 0), (9, 0), (5, 1), (9, -1)]:
        strokes = state.strokes.copy()
        strokes[row] = label
        state = state.after(strokes, None)
        np.testing.assert_array_equal(
            colour_mixtures(IMAGE, state), colour_log_ratio(IMAGE, strokes)
        )


def test_contrast():
    p, q = Lattice(IMAGE.shape[:2], neighbour_offsets(2, 8)).edge_ends()
    steps = ((IMAGE[p] - IMAGE[q]) ** 2).sum(-1)
    np.testing.assert_allclose(contrast(IMAGE, p, q), np.exp(-steps / 2 / steps.mean()), rtol=1e-5)
    columns = contrast.using(rates=(1, 4), scales=(0, 2))(IMAGE, p, q)
    assert len(columns) == 4
    np.testing.assert_allclose(
        columns["rate 4, scale 0"], np.exp(-2 * steps / steps.mean()), rtol=1e-5
    )


def test_filter_bank_matches_scipy():
    colour, grey = filter_bank(IMAGE), filter_bank(IMAGE[..., 0])
    assert (len(colour), len(grey)) == (23, 13)
    blurred = ndimage.gaussian_filter(IMAGE.mean(-1) - 0.5, 2, truncate=3)
    np.testing.assert_allclose(colour["brightness 2"], blurred, atol=1e-6)
    np.testing.assert_allclose(colour["laplacian 2"], 4 * ndimage.laplace(blurred), atol=1e-5)
    gradient = 2 * np.hypot(*np.gradient(blurred))
    np.testing.assert_allclose(colour["gradient 2"][1:-1, 1:-1], gradient[1:-1, 1:-1], atol=1e-5)
    np.testing.assert_allclose(colour["red-green"], (IMAGE[..., 0] - IMAGE[..., 1]) / 2, atol=1e-6)


@pytest.mark.parametrize(("share", "tolerance"), [(0, 1e-5), (0.5, 0.02)])
def test_stroke_distance_matches_dijkstra(share, tolerance):
    shape = IMAGE.shape[:2]
    strokes = np.full(shape, -1)
    strokes[3, 4:9], strokes[30:35, 40] = 1, 0
    p, q = Lattice(shape, neighbour_offsets(2, 8)).edge_ends()
    smooth = ndimage.gaussian_filter(IMAGE, (1, 1, 0), truncate=3)
    steps, spans = ((smooth[p] - smooth[q]) ** 2).sum(-1), (np.subtract(p, q) ** 2).sum(0)
    lengths = np.sqrt((1 - share) * spans + share * steps / steps.mean())
    ends = np.ravel_multi_index(p, shape), np.ravel_multi_index(q, shape)
    graph = sparse.csr_matrix((lengths, ends), (strokes.size,) * 2)
    far, near = (
        sparse.csgraph.dijkstra(graph, False, np.flatnonzero(strokes == label), min_only=True)
        for label in (0, 1)
    )
    (found,) = stroke_distance(IMAGE, State(strokes), colour_shares=[share]).values()
    np.testing.assert_allclose(found.ravel(), (far - near) / (far + near), atol=tolerance)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((5, 6)),
        np.ones((1, 1, 3)),
        IMAGE[:1, :9],
        IMAGE[:7, :1, :1],
        RNG.random((4, 4, 40)),
        1e6 * IMAGE[:5, :5],
    ],
)
@pytest.mark.parametrize("marks", ["none", "object", "one of each", "all"])
def test_degenerate_input_gives_a_mask_that_obeys_the_strokes(image, marks):
    strokes = np.full(image.shape[:2], -1)
    if marks == "all":
        strokes = np.indices(strokes.shape).sum(axis=0) % 2
    elif marks != "none":
        strokes[-1, -1], strokes[0, 0] = (0 if marks == "one of each" else -1), 1
    energy = GridEnergy(FEATURE_SETS["interactive"], 8)
    weights = np.ones(len(energy.weight_space([energy.bind(image)]).names))
    mask = System(energy, weights).start(image, strokes).mask
    np.testing.assert_array_equal(mask[strokes >= 0], strokes[strokes >= 0])


def test_features_pickle_with_their_parameters():
    restored = pickle.loads(pickle.dumps(contrast.using(rates=(3,))))
    assert restored.function is contrast.function
    assert restored.settings == {"rates": (3,), "scales": (0,)}
    with pytest.raises(InputError, match=r"no parameter 'rate'; it has \['rates', 'scales'\]"):
        contrast.using(rate=3)


def test_features_from_a_file(tmp_path):
    file = tmp_path / "mine.py"
    source = "from structlearn.features import ising, unary\n@unary\ndef red(x): return x[..., 0]\n"
    file.write_text(source)
    assert [feature.name for feature in load_features(str(file))] == ["ising", "red"]
    file.write_text(source + "FEATURES = [red]\n")
    assert [feature.name for feature in load_features(str(file))] == ["red"]
    for text, message in [("x = 1", "declares no feature"), ("\n1 / 0", "line 2: ZeroDivision")]:
        file.write_text(text)
        with pytest.raises(InputError, match=message):
            load_features(str(file))
