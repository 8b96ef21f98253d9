"""What every named system must do."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import random_walker

from structlearn import load_system
from structlearn.datasets import make_gp_images
from structlearn.features import State, random_walk
from structlearn.interaction import dab
from structlearn.systems import SYSTEMS
from tests.inference.test_paths import parents_of

STARS = ("esc", "gsc", "escseq", "gscseq")
(IMAGE,), _ = make_gp_images(1, size=24, random_state=1)


def random_stroke(rng, label):
    return dab(np.full((24, 24), label), rng.integers(24 * 24), rng.integers(3))


def is_star_convex(mask, segmentation):
    (forest,) = segmentation.current_problem().forests
    parents = parents_of(forest)
    ancestors = parents
    for _ in range(10):
        ancestors = ancestors[ancestors]
    rooted = segmentation.strokes.ravel()[ancestors] == 1
    return bool((mask.ravel()[parents] & rooted)[mask.ravel()].all())


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize("seed", range(3))
def test_random_edits(name, seed):
    rng, system = np.random.default_rng(seed), load_system(name, paper=seed == 0)
    segmentation, edits = system.start(IMAGE), []
    masks = [segmentation.mask]
    for _ in range(10):
        stroke = random_stroke(rng, rng.integers(2))
        edits.append(
            ("add", stroke) if rng.random() < 0.8 else ("erase", rng.random((24, 24)) < 0.3)
        )
        getattr(segmentation, edits[-1][0])(edits[-1][1])
        masks.append(segmentation.mask)
        marked = segmentation.strokes >= 0
        np.testing.assert_array_equal(masks[-1][marked], segmentation.strokes[marked])
        assert name not in STARS or is_star_convex(masks[-1], segmentation)
    for expected in masks[-2:2:-1]:
        segmentation.undo()
        np.testing.assert_array_equal(segmentation.mask, expected)
    segmentation.redo()
    # Making the same edits again, now from the restored state, gives the same masks.
    for (method, argument), expected in zip(edits[4:], masks[5:], strict=True):
        getattr(segmentation, method)(argument)
        np.testing.assert_array_equal(segmentation.mask, expected)


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize(
    "image", [IMAGE, np.zeros((24, 24), np.uint8), IMAGE[:1, :5], IMAGE[:1, :1]]
)
def test_degenerate_input(name, image):
    none = np.full(image.shape[:2], -1)
    pair, everything = none.copy(), np.indices(none.shape).sum(axis=0) % 2
    pair.flat[0], pair.flat[-1] = 0, 1
    for strokes in (none, np.where(pair == 1, 1, -1), np.where(pair == 1, 0, -1), pair, everything):
        mask = load_system(name).start(image, strokes).mask
        np.testing.assert_array_equal(mask[strokes >= 0], strokes[strokes >= 0])
        np.testing.assert_array_equal(load_system(name).start(image, strokes).mask, mask)


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_saved_system_gives_the_same_mask(name, tmp_path):
    rng, system = np.random.default_rng(0), load_system(name)
    strokes = np.maximum(random_stroke(rng, 0), random_stroke(rng, 1))
    system.save(tmp_path / "model.json")
    loaded = load_system(tmp_path / "model.json")
    np.testing.assert_array_equal(
        loaded.start(IMAGE, strokes).mask, system.start(IMAGE, strokes).mask
    )


@pytest.mark.parametrize("name", ["escseq", "gscseq"])
@pytest.mark.parametrize("seed", range(5))
def test_the_last_mask_stays_star_convex(name, seed):
    rng = np.random.default_rng(seed)
    segmentation = load_system(name, smoothing=1).start(IMAGE, random_stroke(rng, 0))
    for _ in range(8):
        last = segmentation.mask
        segmentation.add(random_stroke(rng, 1))
        assert is_star_convex(last, segmentation)


@pytest.mark.parametrize(("name", "keeps_the_stem"), [("esc", False), ("escseq", True)])
def test_the_t_shape(name, keeps_the_stem):
    """Figure 8 of Gulshan et al.: a stroke beside the stem's foot becomes its nearest centre."""
    shape, strokes = np.zeros((40, 40), bool), np.full((40, 40), -1)
    shape[2:7, 2:38] = shape[2:38, 18:23] = shape[2:38, 30:35] = True
    strokes[4, 18:23], strokes[20, 5] = 1, 0
    segmentation = load_system(name, smoothing=1).start(shape.astype(float), strokes)
    last = segmentation.mask
    assert last[2:38, 18:23].all()
    segmentation.add(dab(shape, (36, 32), 1))
    assert is_star_convex(last, segmentation) == keeps_the_stem
    assert (segmentation.mask[36, 20] and not segmentation.mask[36, 26]) == keeps_the_stem


@pytest.mark.parametrize(("name", "plain", "corners"), [("pp", "bj", True), ("gca", "gc", False)])
def test_clean_up_keeps_the_regions_with_a_stroke(name, plain, corners):
    rng, terms = np.random.default_rng(0), {"smoothing": 0, "ising": 0}
    terms |= {"refits": 1} if name == "gca" else {}
    image, strokes = rng.random((24, 24)), np.full((24, 24), -1)
    image[3, 3], image[20, 20], strokes[3, 3], strokes[20, 20] = 0.5, 0, 1, 0
    image = image.round(1).clip(0, 0.6) // 0.5
    raw = load_system(plain, **terms).start(image, strokes).mask
    regions = ndimage.label(raw, np.ones((3, 3)) if corners else None)[0]
    assert regions.max() > 1
    mask = load_system(name, **terms).start(image, strokes).mask
    np.testing.assert_array_equal(mask, regions == regions[3, 3])


@pytest.mark.parametrize("image", [IMAGE, IMAGE[..., 0]])
@pytest.mark.filterwarnings("ignore:The probability range")
def test_the_random_walker_matches_scikit_image(image):
    rng = np.random.default_rng(0)
    strokes = np.max([random_stroke(rng, label) for label in (0, 1, 0, 1)], axis=0)
    options = {
        "mode": "bf",
        "return_full_prob": True,
        "channel_axis": 2 if image.ndim > 2 else None,
    }
    expected = random_walker(image, strokes + 1, beta=130, **options)[1]
    np.testing.assert_allclose(random_walk(image, State(strokes)) + 0.5, expected, atol=1e-3)
    mask = load_system("rw", beta=130).start(image, strokes).mask
    sure = np.abs(expected - 0.5) > 1e-3
    np.testing.assert_array_equal(mask[sure], expected[sure] > 0.5)


def test_a_nearest_stroke_does_not_cross_a_wall():
    image, strokes = np.zeros((5, 20)), np.full((5, 20), -1)
    image[:, 15:], strokes[2, 0], strokes[2, 16] = 1, 0, 1
    np.testing.assert_array_equal(
        load_system("sp-ig", spatial=0.01).start(image, strokes).mask, image
    )


def test_gcs_keeps_its_first_colours():
    image, strokes = np.repeat([[0.0, 0.5, 0.52, 1.0]], 4, axis=1), np.full((1, 16), -1)
    strokes[0, 0], strokes[0, 15] = 0, 1
    masks = {}
    for name in ("gcs", "bj"):
        segmentation = load_system(name, smoothing=0, ising=0).start(image, strokes)
        segmentation.add(np.where(np.arange(16) == 8, 1, -1)[None])
        masks[name] = segmentation.mask[0]
    assert masks["bj"][8:].all()
    assert not masks["gcs"][9:12].any()
