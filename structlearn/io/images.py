"""Pictures from files."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from structlearn.errors import InputError

Path = str | PathLike[str]

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def open_picture(path: Path) -> Image.Image:
    """Decode a file, turned the way that viewers show it."""
    try:
        with Image.open(path) as picture:
            # A phone's JPEG may carry previews as further frames.
            if getattr(picture, "n_frames", 1) > 1 and picture.format != "MPO":
                raise InputError("it has several pages or frames; save one picture to a file")
            return ImageOps.exif_transpose(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as a picture: {cause}") from error


def read_image(path: Path) -> NDArray[Any]:
    """Return `(H, W)` for grey, however it was saved, and `(H, W, 3)` for colour."""
    picture = open_picture(path)
    if picture.mode == "F":
        raise InputError(f"{path}: floating-point files are not read; save it with 8 or 16 bits")
    if picture.mode == "L" or picture.mode.startswith("I"):
        return np.array(picture)
    colours = np.array(picture.convert("RGBA") if picture.mode == "P" else picture.convert("RGB"))
    return colours[..., 0].copy() if is_grey(colours) else np.ascontiguousarray(colours[..., :3])


def is_grey(colours: NDArray[np.uint8]) -> bool:
    red, green, blue = (colours[..., channel] for channel in range(3))
    return np.array_equal(red, green) and np.array_equal(red, blue)
