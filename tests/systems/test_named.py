import numpy as np
import pytest

from structlearn import InputError, load_system
from structlearn.features import colour_log_ratio
from tests import tiny


@pytest.mark.parametrize("seed", range(4))
def test_bj_is_colour_mixtures_with_contrast_on_eight_neighbours(seed):
    rng = np.random.default_rng(seed)
    image, strokes = rng.random((3, 5, 3)) / 30, np.full((3, 5), -1)
    strokes[0, 0], strokes[2, 4] = 0, 1
    sites = np.argwhere(np.ones((3, 5)))
    lengths = np.linalg.norm(sites[:, None] - sites, axis=-1)
    p, q = np.nonzero(np.triu((lengths > 0) & (lengths < 1.5)))
    steps = ((image.reshape(-1, 3)[p] - image.reshape(-1, 3)[q]) ** 2).sum(axis=1)
    edges = 50 * np.exp(-2 * steps / steps.mean()) / lengths[p, q]
    options = tiny.all_labellings((3, 5), strokes).reshape(-1, 15)
    energies = (options[:, p] != options[:, q]) @ edges
    energies -= options @ colour_log_ratio(image, strokes).ravel()
    mask = load_system("bj", smoothing=50, rate=4, connectivity=8).start(image, strokes).mask
    np.testing.assert_array_equal(mask.ravel(), options[energies.argmin()])


def test_wrong_names_and_parameters():
    with pytest.raises(InputError, match=r"jb: is neither a model file nor one of .*bj"):
        load_system("jb")
    with pytest.raises(InputError, match=r"'smoothing'.*got 'smooth'"):
        load_system("bj", smooth=1)
