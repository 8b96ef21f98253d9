"""`structlearn train`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from structlearn.cli import options
from structlearn.errors import InputError, check_choice

_LOSSES: dict[str, dict[str, Any]] = {
    "hamming": {},
    "balanced": {"class_weight": "balanced"},
    "area": {"per_area": True},
}


def train(
    images: options.Images,
    masks: options.Masks,
    out: Annotated[Path, typer.Option(help="Model file to write.")],
    strokes: options.FirstStrokes = None,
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
    star: Annotated[
        float | None,
        typer.Option(metavar="GEODESIC", help="Impose sequential star convexity; 0 is Euclidean."),
    ] = None,
    cleanup: Annotated[bool, typer.Option(help="Drop regions that hold no object stroke.")] = False,
    loss: Annotated[str, typer.Option(help="hamming, balanced or area.")] = "hamming",
    C: Annotated[
        str, typer.Option("--C", metavar="auto|X", help="Weight of the risk; auto cross-validates.")
    ] = "auto",
    tol: Annotated[float, typer.Option(help="Relative duality gap at which to stop.")] = 1e-3,
    robot: Annotated[
        str | None, typer.Option(help=f"Learn while this robot adds strokes: {options.ROBOT}")
    ] = None,
    n_strokes: options.StrokeCount = 5,
    brush_radius: options.BrushRadius = None,
    history: Annotated[str, typer.Option(help="Learn from all rounds, or the last.")] = "all",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Learn an energy's weights from images and masks, and save the model."""
    check_choice("--history", history, ("all", "last"))
    check_choice("--loss", loss, _LOSSES)
    common: dict[str, Any] = {"C": _number_or_auto(C), "tol": tol, "n_jobs": jobs}
    from structlearn import DynamicSVM, GridEnergy, HammingLoss, StructuredSVM
    from structlearn.datasets import load_folders
    from structlearn.energies import KeepConnected, StarConvexity
    from structlearn.features import load_features
    from structlearn.io import check_writable

    sources = features or ["interactive" if strokes or robot else "automatic"]
    chosen = dict.fromkeys(feature for source in sources for feature in load_features(source))
    kept = [feature for feature in chosen if edges or getattr(feature, "kind", "") != "pairwise"]
    energy = GridEnergy(
        kept,
        connectivity,
        HammingLoss(**_LOSSES[loss]),
        scale="rms",
        constraints=[] if star is None else [StarConvexity(star, sequential=True)],
        cleanup=KeepConnected() if cleanup else None,
    )
    if energy.needs_strokes and not (strokes or robot):
        raise InputError("this energy depends on strokes, so training needs --strokes or --robot")
    svm = StructuredSVM(energy, **common)
    if robot is not None:
        common |= {"n_strokes": n_strokes, "brush_radius": brush_radius, "history": history}
        svm = DynamicSVM(energy, robot=robot, random_state=seed, **common)

    options.protect([*options.pictures_in(images, masks, strokes), *map(Path, sources)], [out])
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
