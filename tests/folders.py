"""Small data sets on disk."""

import numpy as np
from PIL import Image

from structlearn.datasets import make_gp_images

OBJECT, BACKGROUND = (0, 255, 0, 255), (255, 0, 0, 255)


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(array, np.uint8)).save(path, **options)
    return path


def as_layer(strokes):
    return np.array([BACKGROUND, OBJECT, (0, 0, 0, 0)])[strokes]


def write_data_set(folder, count=6):
    """Write `images`, `masks` and `strokes` of reddish objects, and return them as arrays."""
    rng = np.random.default_rng(0)
    colours, masks = make_gp_images(count, 32, random_state=rng, alpha_length=5)
    images, strokes = [], []
    for index, (colour, mask) in enumerate(zip(colours, masks, strict=True)):
        images.append((170 * colour + mask[..., None] * [80, 0, 0]).astype(np.uint8))
        strokes.append(np.where(rng.random(mask.shape) < 0.03, mask, -1))
        save(folder / "images" / f"{index}.png", images[-1])
        save(folder / "masks" / f"{index}.png", 255 * mask)
        save(folder / "strokes" / f"{index}.png", as_layer(strokes[-1]))
    return images, masks, strokes
