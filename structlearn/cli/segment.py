"""`structlearn segment`"""

from pathlib import Path
from typing import Annotated

import typer

from structlearn.cli import options
from structlearn.errors import InputError, naming


def segment(
    source: Annotated[Path, typer.Argument(metavar="IMAGE_OR_DIR", help="An image, or a folder.")],
    out: Annotated[Path, typer.Option(help="PNG for an image's mask, or folder for a folder's.")],
    strokes: Annotated[
        Path | None, typer.Option(metavar="FILE_OR_DIR", help="Strokes, or a folder of them.")
    ] = None,
    system: Annotated[str, typer.Option(metavar="NAME_OR_MODEL", help=options.SYSTEM)] = "gscseq",
    features: options.OwnFeatures = None,
    jobs: options.Jobs = -1,
) -> None:
    """Segment images, and write masks with 255 for the object and 0 for the background."""
    from structlearn.features import load_features
    from structlearn.io import check_writable, read_image, read_strokes, write_mask
    from structlearn.systems import load_system
    from structlearn.threads import threads

    images, marks, outputs = _plan(source, strokes, out)
    inputs = [*images, *filter(None, marks), *map(Path, [system, *(features or [])])]
    options.protect(inputs, outputs)
    loaded = load_system(system, [f for name in features or [] for f in load_features(name)])
    check_writable(outputs[0])
    if strokes is None and getattr(loaded.energy, "needs_strokes", False):
        typer.echo(f"warning: {system} relies on strokes, and there are no --strokes", err=True)

    def attempt(index: int) -> str | None:
        """Return what went wrong, so that one bad file does not stop the rest."""
        try:
            image, marks_path = read_image(images[index]), marks[index]
            given = None if marks_path is None else read_strokes(marks_path)
            with naming(f"{images[index]} with {marks_path}" if marks_path else images[index]):
                write_mask(outputs[index], loaded.start(image, given).mask)
        except InputError as error:
            return str(error)
        return None

    with threads(jobs if len(images) > 1 else 1) as workers:
        faults = list(filter(None, workers.map(attempt, range(len(images)), "Segmenting")))
    if len(faults) < len(images):
        print(f"Wrote {len(images) - len(faults)} mask(s) to {out}")
    for fault in faults[:-1]:
        typer.echo(f"error: {fault}", err=True)
    if faults:
        raise InputError(faults[-1])


def _plan(
    source: Path, strokes: Path | None, out: Path
) -> tuple[list[Path], list[Path | None], list[Path]]:
    """Return the images, their strokes and the masks to write."""
    from structlearn.datasets.folders import list_pictures, pair_up, twin_stems

    if source.is_dir():
        images = list_pictures(source)
        outputs = [out / f"{image.stem}.png" for image in images]
        if twins := twin_stems(images):
            raise InputError(f"{source}: {'; '.join(twins)}, so their masks would too")
    elif not source.exists():
        raise InputError(f"{source}: no such file or folder")
    elif out.suffix.lower() != ".png":
        raise InputError(f"{out}: one image's mask is a PNG file, so --out must end in .png")
    else:
        images, outputs = [source], [out]
    if strokes is not None and (source.is_dir() or strokes.is_dir()):
        return images, [*pair_up(images, strokes, "strokes")], outputs
    return images, [strokes] * len(images), outputs
