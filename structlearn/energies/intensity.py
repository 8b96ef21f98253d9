"""From an array as stored to the floats that features see."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structlearn.errors import InputError
from structlearn.features.base import Image
from structlearn.labels import read_only

Intensity = Literal["auto", "depth", "percentiles"] | tuple[float, float]

_BIT_DEPTHS = (8, 10, 12, 14, 16)
_PERCENTILES = (0.5, 99.5)


def checked_image(x: ArrayLike, ndim: int, channels: int | None) -> NDArray[Any]:
    """Return the image with the model's channels, which are 0 for no channel axis."""
    image = np.asarray(x)
    if image.dtype.kind not in "biuf":
        raise InputError(f"the image must hold real numbers, got {image.dtype}")
    if image.ndim not in (ndim, ndim + 1) or not image.size:
        raise InputError(
            f"the image must have {ndim} non-empty axes and may have one more for channels,"
            f" got shape {image.shape}"
        )
    if channels is not None and channel_count(image, ndim) != channels:
        image = _with_channels(image, ndim, channels)
    return image


def as_floats(image: NDArray[Any], intensity: Intensity) -> Image:
    """Return the image as features see it. They share it, so it is read-only."""
    if image.dtype.kind != "f":
        low, high = _range(image, intensity)
        image = (image - float(low)) / (high - low or 1) if low else image / (high or 1)
    return read_only(image)


def float_range(images: Sequence[NDArray[Any]]) -> tuple[float, float]:
    """Return a range that holds [0, 1] and a sample of the floating-point images' values."""
    floats = [x for x in images if x.dtype.kind == "f"]
    sample = np.concatenate([[0, 1], *(x.flat[:: x.size // 1000 + 1] for x in floats[:8])])
    return float(sample[np.isfinite(sample)].min()), float(sample[np.isfinite(sample)].max())


def channel_count(image: NDArray[Any], ndim: int) -> int:
    return image.shape[ndim] if image.ndim > ndim else 0


def fitted_intensity(images: Iterable[NDArray[Any]]) -> Intensity:
    """Return the range of the images that are wider than 8 bits, if there are any."""
    ranges = [(x.min(), x.max()) for x in images if _is_wide(x) and x.size]
    if not ranges:
        return "depth"
    return float(min(low for low, _ in ranges)), float(max(high for _, high in ranges))


def _is_wide(image: NDArray[Any]) -> bool:
    return image.dtype.kind in "iu" and image.dtype != np.uint8


def _range(image: NDArray[Any], intensity: Intensity) -> tuple[float, float]:
    if not _is_wide(image):
        return 0, 1 if image.dtype == bool else 255
    if not isinstance(intensity, str):
        return intensity
    if intensity == "percentiles":
        low, high = np.percentile(image, _PERCENTILES)
        return (low, high) if low < high else (float(image.min()), float(image.max()))
    top = float(image.max())
    return 0, next((2**bits - 1 for bits in _BIT_DEPTHS if top < 2**bits), top)


def _with_channels(image: NDArray[Any], ndim: int, channels: int) -> NDArray[Any]:
    """Grey serves a grey or a colour model, with or without a channel axis."""
    grid = image.shape[:ndim]
    found = max(channel_count(image, ndim), 1)
    if found != 1 or channels not in (0, 1, 3):
        raise InputError(f"the image has {found} channel(s), but the model has {max(channels, 1)}")
    return image.reshape(*grid, 1).repeat(channels, axis=-1) if channels else image.reshape(grid)
