"""The generated images of Kohli et al., section 7.4."""

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import check_count, check_positive
from structlearn.labels import Floats


def make_gp_images(
    n: int,
    size: int = 40,
    random_state: int | np.random.Generator | None = None,
    *,
    colour_length: float = 3.5,
    alpha_length: float = 7,
    sharpness: float = 20,
) -> tuple[list[Floats], list[NDArray[np.bool_]]]:
    """Return `n` square RGB images in [0, 1], and their masks.

    The object's and the background's hue, saturation and value are independent Gaussian processes
    of length `colour_length`. They are blended by `alpha = sigmoid(sharpness * g)`, with g a
    process of length `alpha_length`, and squashed by a sigmoid. The object is where g is positive.
    """
    from matplotlib.colors import hsv_to_rgb
    from scipy.special import expit

    check_count("n", n, least=0)
    check_count("size", size, least=1)
    check_positive("colour_length", colour_length)
    check_positive("alpha_length", alpha_length)
    check_positive("sharpness", sharpness)
    rng = np.random.default_rng(random_state)
    colour, shape = _kernel_root(size, colour_length), _kernel_root(size, alpha_length)
    images, masks = [], []
    for _ in range(n):
        field = shape @ rng.standard_normal((size, size)) @ shape
        foreground, background = colour @ rng.standard_normal((2, 3, size, size)) @ colour
        alpha = expit(sharpness * field)
        hsv = expit(alpha * foreground + (1 - alpha) * background)
        images.append(hsv_to_rgb(np.stack(hsv, axis=-1)))
        masks.append(field > 0)
    return images, masks


def _kernel_root(size: int, length: float) -> Floats:
    """Return the symmetric root of one axis's squared-exponential kernel; the axes multiply."""
    positions = np.arange(size)
    kernel = np.exp(-(np.subtract.outer(positions, positions) ** 2) / (2 * length**2))
    variances, modes = np.linalg.eigh(kernel)
    return modes * np.sqrt(variances.clip(0)) @ modes.T
