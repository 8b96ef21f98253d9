import numpy as np
import pytest

from structlearn.datasets import make_gp_images


def test_images_follow_the_seed():
    images, masks = make_gp_images(3, size=12, random_state=5)
    assert np.shape(images) == (3, 12, 12, 3)
    assert 0 <= np.min(images) < np.max(images) <= 1
    np.testing.assert_array_equal(make_gp_images(3, 12, 5)[0], images)
    assert (np.array(make_gp_images(3, 12, 6)[1]) != masks).any()


@pytest.mark.parametrize("lag", [2, 7, 14])
def test_masks_are_signs_of_a_process_of_the_given_length(lag):
    # Two normal variables of correlation r differ in sign with probability arccos(r) / pi.
    masks = np.array(make_gp_images(400, random_state=0, alpha_length=7)[1])
    expected = np.arccos(np.exp(-(lag**2) / (2 * 7**2))) / np.pi
    assert (masks[:, lag:] != masks[:, :-lag]).mean() == pytest.approx(expected, rel=0.07)
    assert (masks[..., lag:] != masks[..., :-lag]).mean() == pytest.approx(expected, rel=0.07)
