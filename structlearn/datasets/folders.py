"""Folders of images, with their masks and strokes paired by name."""

from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from structlearn.errors import InputError
from structlearn.io import read_image, read_masks, read_strokes
from structlearn.io.images import SUFFIXES
from structlearn.labels import Labels

Folder = str | PathLike[str]

_ENDINGS = {"mask": ("mask", "gt", "label"), "strokes": ("anno", "strokes", "scribbles", "trimap")}


class Dataset(NamedTuple):
    images: list[NDArray[Any]]
    masks: list[Labels]
    strokes: list[Labels] | None
    names: list[str]

    def subset(self, indices: Sequence[int]) -> "Dataset":
        columns: list[Any] = [column and [column[k] for k in indices] for column in self]
        return Dataset(*columns)


def load_folders(images: Folder, masks: Folder, strokes: Folder | None = None) -> Dataset:
    """Read every image in a folder, in the order of their names, with its mask and strokes."""
    paths = list_pictures(images)
    mask_paths = pair_up(paths, masks, "mask")
    stroke_paths = None if strokes is None else pair_up(paths, strokes, "strokes")
    return Dataset(
        [read_image(path) for path in paths],
        read_masks(mask_paths),
        None if stroke_paths is None else [read_strokes(path) for path in stroke_paths],
        [str(path) for path in paths],
    )


def list_pictures(folder: Folder) -> list[Path]:
    """Return a folder's picture files, hidden ones aside."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: {'is not a' if folder.exists() else 'no such'} folder")
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    paths = [path for path in visible if path.suffix.lower() in SUFFIXES and not path.is_dir()]
    if not paths:
        raise InputError(f"{folder}: holds no pictures ({', '.join(SUFFIXES)})")
    return sorted(paths, key=lambda path: path.name)


def pair_up(images: Sequence[Path], folder: Folder, kind: str) -> list[Path]:
    """Return each image's "mask" or "strokes": the file of its stem, bare or with an ending."""
    by_stem = defaultdict(list)
    for path in list_pictures(folder):
        by_stem[path.stem].append(path)
    endings = ["", *(joint + word for word in _ENDINGS[kind] for joint in "_-")]
    stems = {image.stem for image in images}
    paired, faults = [], twin_stems(images)
    for image in images:
        # "a_gt" is the partner of an image "a_gt", if there is one, and not of "a".
        own = [image.stem + end for end in endings if not end or image.stem + end not in stems]
        found = [path for stem in own for path in by_stem[stem] if not path.samefile(image)]
        if len(found) > 1:
            faults.append(f"{image.name} matches {' and '.join(path.name for path in found)}")
        elif not found:
            faults.append(f"no {kind} for {image.name}")
        paired += found
    if faults:
        raise InputError(f"{folder}: {'; '.join(faults)}")
    return paired


def twin_stems(paths: Sequence[Path]) -> list[str]:
    """Describe the images that would share a mask, because only their extensions differ."""
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[path.stem].append(path.name)
    return [f"{' and '.join(names)} share a name" for names in by_stem.values() if len(names) > 1]
