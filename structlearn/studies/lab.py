"""The papers' images, and robot runs on them that are kept on disk so that a study can resume."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from structlearn.datasets import Dataset, load_folders
from structlearn.datasets.folders import list_pictures
from structlearn.errors import InputError
from structlearn.interaction import Scores, evaluate
from structlearn.io import replacing
from structlearn.learning.line_search import trimap
from structlearn.systems import load_system
from structlearn.systems.named import parameters_of

DOWNLOADS = {
    "iseg": "iseg/images, iseg/images-gt and iseg/images-labels, which are the data set of Gulshan"
    " et al. at http://www.robots.ox.ac.uk/~vgg/research/iseg/",
    "grabcut": "grabcut/data_GT, which is the images of Microsoft Research's GrabCut data set, at"
    " http://research.microsoft.com/en-us/um/cambridge/projects/visionimagevideoediting"
    "/segmentation/grabcut.htm",
}
_N_QUICK, _KOHLI_SIZE = 6, (161, 241)


@dataclass(frozen=True)
class Report:
    """What a study found: numbers for results.json, a table to print, and figures by file name."""

    results: dict[str, Any]
    rows: list[list[str]]
    figures: dict[str, Figure]
    remark: str = "Means over the images, with standard errors in brackets."


@dataclass(frozen=True)
class Lab:
    """`folder` holds the public data. A quick lab has six images, and studies try fewer values."""

    folder: Path | None
    cache: Path
    quick: bool = False
    seed: int = 0
    n_jobs: int | None = None

    @cached_property
    def iseg(self) -> "Bench":
        return self._bench(self._photos)

    @cached_property
    def grabcut(self) -> "Bench":
        """The GrabCut photos that have first strokes, scaled down as by Kohli et al."""
        stems = {path.stem for path in list_pictures(self._path("grabcut", "data_GT"))}
        chosen = [k for k, name in enumerate(self._photos.names) if Path(name).stem in stems]
        photos = self._photos.subset(chosen)
        columns = ([_shrunk(array) for array in column or ()] for column in photos[:3])
        return self._bench(Dataset(*columns, photos.names))  # type: ignore[call-arg]

    @cached_property
    def _photos(self) -> Dataset:
        return load_folders(
            *(self._path("iseg", n) for n in ("images", "images-gt", "images-labels"))
        )

    def _path(self, data_set: str, part: str) -> Path:
        if self.folder is None or not (path := self.folder / data_set / part).is_dir():
            raise InputError(f"--data must be a folder with {DOWNLOADS[data_set]}")
        return path

    def _bench(self, data: Dataset) -> "Bench":
        count = len(data.images)
        if self.quick and count > _N_QUICK:
            data = data.subset(np.linspace(0, count - 1, _N_QUICK, dtype=int).tolist())
        return Bench(data, self)


class Bench:
    """One set of images."""

    def __init__(self, data: Dataset, lab: Lab) -> None:
        self.data, self.lab = data, lab
        self._digest = hashlib.sha256(version("structlearn").encode())
        for arrays in zip(*data[:3], strict=True):  # type: ignore[arg-type]
            for array in arrays:
                self._digest.update(array.tobytes())

    def scores(
        self, system: str, robot: str, n_strokes: int = 20, trimaps: bool = False, **params: Any
    ) -> Scores:
        """Return a named system's scores, from the first strokes or from static trimaps."""
        name, values = parameters_of(system, params)

        def play() -> Any:
            images, masks, strokes, names = self.data
            given = list(map(trimap, masks)) if trimaps else strokes
            options: dict[str, Any] = {"robot": robot, "n_strokes": n_strokes, "names": names}
            options |= {"random_state": self.lab.seed, "n_jobs": self.lab.n_jobs}
            return astuple(
                evaluate({name: load_system(name, **values)}, images, masks, given, **options)[name]
            )

        settings = sorted((key, float(value)) for key, value in values.items())
        return Scores(*self.kept((name, settings, robot, n_strokes, trimaps), play))

    def kept(self, key: object, work: Callable[[], Any]) -> Any:
        """Return the array that `work` gives, from the cache if it ran before on the same data."""
        digest = self._digest.copy()
        digest.update(repr((key, self.lab.seed)).encode())
        path = self.lab.cache / f"{digest.hexdigest()[:24]}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            result = np.array(work())
            with replacing(path) as file:
                np.save(file, result)
        return np.load(path)


def _shrunk(array: Any) -> Any:
    """Scale to fit 241 x 161 or 161 x 241. Labels take their nearest pixel's value."""
    shape = array.shape[:2]
    factor = min(1, *np.divide(_KOHLI_SIZE, sorted(shape)))
    size = round(shape[1] * factor), round(shape[0] * factor)
    if array.dtype.kind == "u":
        return np.array(Image.fromarray(array).resize(size, Image.Resampling.LANCZOS))
    picture = Image.fromarray(array.astype(np.int32))
    return np.array(picture.resize(size, Image.Resampling.NEAREST), np.int8)
