"""`structlearn train`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from structlearn.cli.options import Jobs, Seed, protect
from structlearn.errors import InputError, check_choice

_LOSSES: dict[str, dict[str, Any]] = {
    "hamming": {},
    "balanced": {"class_weight": "balanced"},
    "area": {"per_area": True},
}


def train(
    images: Annotated[Path, typer.Argument(help="Folder of images.")],
    masks: Annotated[Path, typer.Argument(help="Folder of their true masks, by the same names.")],
    out: Annotated[Path, typer.Option(help="Model file to write.")],
    strokes: Annotated[Path | None, typer.Option(help="Folder of first strokes.")] = None,
    features: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET_OR_FILE",
            help="interactive, automatic, grabcut or a Python file; repeat it to combine them."
            " The default is interactive with strokes or a robot, and automatic without.",
        ),
    ] = None,
    edges: Annotated[bool, typer.Option(help="Keep the edge features.")] = True,
    connectivity: Annotated[int, typer.Option(help="4 or 8 neighbours.")] = 8,
    loss: Annotated[str, typer.Option(help="hamming, balanced or area.")] = "hamming",
    C: Annotated[
        str, typer.Option("--C", metavar="auto|X", help="Weight of the risk; auto cross-validates.")
    ] = "auto",
    tol: Annotated[float, typer.Option(help="Relative duality gap at which to stop.")] = 1e-3,
    robot: Annotated[
        str | None, typer.Option(help="Learn while this robot adds strokes: center or random.")
    ] = None,
    n_strokes: Annotated[int, typer.Option(help="Strokes that the robot adds to each image.")] = 5,
    brush_radius: Annotated[int, typer.Option(help="The robot's brush, in pixels.")] = 4,
    history: Annotated[str, typer.Option(help="Learn from all rounds, or the last.")] = "all",
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Learn an energy's weights from images and masks, and save the model."""
    check_choice("--loss", loss, _LOSSES)
    common: dict[str, Any] = {"C": _number_or_auto(C), "tol": tol, "n_jobs": jobs}
    from structlearn import DynamicSVM, GridEnergy, HammingLoss, StructuredSVM
    from structlearn.datasets import load_folders
    from structlearn.datasets.folders import list_pictures
    from structlearn.features import load_features
    from structlearn.io import check_writable

    sources = features or ["interactive" if strokes or robot else "automatic"]
    chosen = dict.fromkeys(feature for source in sources for feature in load_features(source))
    kept = [feature for feature in chosen if edges or getattr(feature, "kind", "") != "pairwise"]
    energy = GridEnergy(kept, connectivity, HammingLoss(**_LOSSES[loss]), scale="rms")
    svm = StructuredSVM(energy, **common)
    if robot is not None:
        common |= {"n_strokes": n_strokes, "brush_radius": brush_radius, "history": history}
        svm = DynamicSVM(energy, robot=robot, random_state=seed, **common)

    pictures = [
        path for folder in (images, masks, strokes) if folder for path in list_pictures(folder)
    ]
    protect([*pictures, *map(Path, sources)], [out])
    check_writable(out)
    data = load_folders(images, masks, strokes)
    svm.fit(data.images, data.masks, data.strokes, names=data.names).save(out)

    width = max(map(len, svm.feature_names_))
    for name, weight in zip(svm.feature_names_, svm.coef_, strict=True):
        print(f"{name:{width}}  {weight:+.4g}")
    for tried, held_out in getattr(svm, "cv_losses_", {}).items():
        print(f"Held-out loss at C = {tried:g}: {held_out:.5g}")
    verdict = "certified" if svm.certified_ else "not certified"
    print(f"Objective {svm.objective_:.6g} at C = {svm.C_:g}, gap {svm.gap_:.1e} ({verdict})")
    print(f"Wrote {out}, from {len(data.images)} images")


def _number_or_auto(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise InputError(f"--C must be auto or a positive number, got {text!r}") from None
