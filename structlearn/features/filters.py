"""Pixel features that depend on the image alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from structlearn.features.base import Image, unary

# Rows give brightness, red against green, and yellow against blue.
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1 / 2, -1 / 2, 0], [1 / 4, 1 / 4, -1 / 2]])


@unary
def bias(image: Image, ndim: int = 2) -> NDArray[np.float32]:
    """A constant, whose weight is the prior for the object."""
    return np.ones(image.shape[:ndim], np.float32)


@unary
def filter_bank(
    image: Image, scales: Sequence[float] = (1, 2, 4, 8), ndim: int = 2
) -> dict[str, Image]:
    """Each channel, raw and blurred at each scale, with brightness's gradient and Laplacian."""
    brightness = image.reshape(*image.shape[:ndim], -1).mean(axis=-1, dtype=np.float32)
    channels = _channels(image, brightness)
    columns = dict(channels)
    for scale in scales:
        blurred = {name: blur(plane, scale, ndim) for name, plane in channels.items()}
        columns |= {f"{name} {scale:g}": plane for name, plane in blurred.items()}
        smooth = blurred["brightness"] if "brightness" in blurred else blur(brightness, scale, ndim)
        gradient, laplacian = _derivatives(smooth)
        columns[f"gradient {scale:g}"] = scale * gradient
        columns[f"laplacian {scale:g}"] = scale**2 * laplacian
    return columns


def blur(image: Image, scale: float, ndim: int) -> Image:
    """Return a Gaussian blur over the first `ndim` axes."""
    from scipy.ndimage import gaussian_filter

    if scale == 0:
        return image
    return gaussian_filter(image.astype(np.float32), scale, truncate=3, axes=range(ndim))


def _channels(image: Image, brightness: Image) -> dict[str, Image]:
    """Centre and decorrelate the channels, so that few weights have to cancel each other."""
    pixels = image.reshape(*brightness.shape, -1)
    if pixels.shape[-1] not in (1, 3):
        return {f"channel {c}": pixels[..., c] - 0.5 for c in range(pixels.shape[-1])}
    channels = {"brightness": brightness - 0.5}
    if pixels.shape[-1] == 3:
        channels["red-green"] = pixels @ _OPPONENT[1]
        channels["yellow-blue"] = pixels @ _OPPONENT[2]
    return channels


def _derivatives(plane: Image) -> tuple[Image, Image]:
    """Return the gradient's length and the Laplacian, by central differences."""
    padded = np.pad(plane, 1, mode="edge")
    squares, laplacian = np.zeros_like(plane), -2 * plane.ndim * plane
    inner = (slice(1, -1),) * plane.ndim
    for axis in range(plane.ndim):
        before = padded[(*inner[:axis], slice(None, -2), *inner[axis + 1 :])]
        after = padded[(*inner[:axis], slice(2, None), *inner[axis + 1 :])]
        squares += (after - before) ** 2
        laplacian += after + before
    return np.sqrt(squares) / 2, laplacian
