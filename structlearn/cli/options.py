"""Options and checks that several commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from structlearn.errors import InputError

Jobs = Annotated[int, typer.Option(help="Threads to use; -1 is every core.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of all that is random.")]
Images = Annotated[Path, typer.Argument(help="Folder of images.")]
Masks = Annotated[Path, typer.Argument(help="Folder of their true masks, by the same names.")]
FirstStrokes = Annotated[Path | None, typer.Option(help="Folder of first strokes.")]
OwnFeatures = Annotated[
    list[str] | None, typer.Option(metavar="SET_OR_FILE", help="Your features, if a model has any.")
]
ROBOT = "random, center, sensit, roi, hamming, gulshan or click."
RobotName = Annotated[str, typer.Option(help=ROBOT)]
StrokeCount = Annotated[int, typer.Option(min=0, help="Strokes that the robot adds to each image.")]
BrushRadius = Annotated[int | None, typer.Option(help="In pixels, if not the robot's own.")]
SYSTEM = (
    "A model file, or geo, gc, gcs, gca, bj, pp, esc, gsc, escseq, gscseq, sp-lig, sp-ig, sp-sig or"
    " rw. A name takes parameters, as in gsc:paper or gsc:smoothing=30,geodesic=0.5."
)


def pictures_in(*folders: Path | None) -> list[Path]:
    from structlearn.datasets.folders import list_pictures

    return [path for folder in folders if folder for path in list_pictures(folder)]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose first column is flush left, and the others flush right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows
    )


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever path it is reached."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    taken = {identity(path) for path in inputs if path.is_file()}
    for path in outputs:
        if path.exists() and identity(path) in taken:
            raise InputError(f"{path}: is an input and would be overwritten; choose another --out")
