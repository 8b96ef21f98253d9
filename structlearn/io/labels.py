"""What the pixels of mask and stroke files mean. An ambiguous file is refused, never guessed at."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from structlearn.errors import InputError, naming
from structlearn.io.images import Path, is_grey, open_picture
from structlearn.io.output import replacing
from structlearn.labels import UNLABELLED, Labels, no_strokes

_MASK_CODES: tuple[dict[int, int], ...] = ({0: 0, 255: 1, 128: UNLABELLED}, {0: 0, 1: 1})

# Colours as 0xRRGGBB.
_GULSHAN_STROKES = {0x000000: UNLABELLED, 0xFFFFCF: 1, 0xDB0000: 0}
_TRIMAP = {0x000000: 0, 0x404040: 0, 0x808080: UNLABELLED, 0xFFFFFF: 1}
_LAYERS = ({0x00FF00: 1, 0xFF0000: 0}, {0xFFFFFF: 1, 0x000000: 0})


def read_masks(paths: Sequence[Path]) -> list[Labels]:
    """Read masks that share one code: 0 and 255 with 128 unlabelled, or 0 and 1."""
    masks, codes = [], list(_MASK_CODES)
    for path in paths:
        picture = open_picture(path)
        with naming(path):
            masks.append(_mask_values(picture))
            found = _distinct(masks[-1])
            if not any(found <= code.keys() for code in _MASK_CODES):
                raise InputError(
                    f"it holds the values {_listed(sorted(found))}; a mask has 0 for background and"
                    " 255 for object, with 128 for unlabelled, or 0 and 1"
                )
            codes = [code for code in codes if found <= code.keys()]
            if not codes:
                raise InputError(f"its values {sorted(found)} are not those of the masks before it")
    labels = [_decode(mask, codes[0]) for mask in masks]
    if labels and not any((mask > 0).any() for mask in labels):
        raise InputError(f"{paths[0]}: neither this mask nor any beside it has an object pixel")
    return labels


def read_strokes(path: Path) -> Labels:
    """Read a transparent layer, a trimap, or strokes in the colours of Gulshan et al."""
    rgba = np.array(open_picture(path).convert("RGBA"), np.int32)
    colours = rgba[..., 0] << 16 | rgba[..., 1] << 8 | rgba[..., 2]
    painted = _painted(rgba[..., 3])
    found = _distinct(colours[painted])
    if not painted.all():
        codes: Sequence[dict[int, int]] = _LAYERS
    else:
        # Black with white alone could be a mask, or object strokes on nothing.
        codes = (_GULSHAN_STROKES, _TRIMAP) if 0x808080 in found else (_GULSHAN_STROKES,)
    for code in codes:
        if found <= code.keys():
            return np.where(painted, _decode(colours, code), UNLABELLED)
    raise InputError(
        f"{path}: its colours {_listed([f'#{colour:06x}' for colour in sorted(found)])} do not say"
        " which strokes are the object; paint #00ff00 for object and #ff0000 for background on a"
        " transparent layer, or save a trimap of 255 object, 0 background and 128 unmarked"
    )


def write_mask(path: Path, mask: NDArray[np.bool_]) -> None:
    """Write a PNG with 255 for the object and 0 for the background."""
    with replacing(path) as file:
        Image.fromarray(mask.astype(np.uint8) * 255).save(file, "PNG")


def _painted(opacity: NDArray[Any]) -> NDArray[np.bool_]:
    """A soft stroke ends where it is half as opaque as at its strongest, however faint that is."""
    from scipy import ndimage

    if not ((opacity > 0) & (opacity < 255)).any():
        return opacity > 0
    strokes, count = ndimage.label(opacity, np.ones((3, 3)))
    peaks = np.zeros(count + 1, opacity.dtype)
    np.maximum.at(peaks, strokes, opacity)
    return (opacity > 0) & (2 * opacity >= peaks[strokes])


def _mask_values(picture: Image.Image) -> NDArray[Any]:
    if picture.mode in ("L", "F") or picture.mode.startswith("I"):
        return np.array(picture)
    rgba = np.array(picture.convert("RGBA"))
    if (rgba[..., 3] < 255).any():
        raise InputError("it has transparent pixels, whose label is unclear; flatten it first")
    if is_grey(rgba):
        return rgba[..., 0]
    if picture.mode == "P" and not rgba[np.array(picture) == 0, :3].any():
        return np.array(picture)
    raise InputError("it is in colour, which does not say what the object is; save it as 0 and 255")


def _distinct(values: NDArray[Any]) -> set[Any]:
    """Labels come in long runs, so only the first of each run needs sorting."""
    flat = values.ravel()
    return set(np.unique(np.r_[flat[:1], flat[1:][flat[1:] != flat[:-1]]]).tolist())


def _decode(values: NDArray[Any], code: dict[int, int]) -> Labels:
    labels = no_strokes(values.shape)
    for value, label in code.items():
        labels[values == value] = label
    return labels


def _listed(values: Sequence[object]) -> str:
    more = f" and {len(values) - 6} more" if len(values) > 6 else ""
    return ", ".join(map(str, values[:6])) + more
