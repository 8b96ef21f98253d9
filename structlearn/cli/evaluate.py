"""`structlearn evaluate`"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structlearn.cli import options

if TYPE_CHECKING:
    from structlearn.interaction import Scores


def evaluate(
    images: options.Images,
    masks: options.Masks,
    system: Annotated[
        list[str], typer.Option(metavar="NAME_OR_MODEL", help=f"Repeat it. {options.SYSTEM}")
    ],
    strokes: options.FirstStrokes = None,
    robot: options.RobotName = "center",
    n_strokes: options.StrokeCount = 20,
    brush_radius: options.BrushRadius = None,
    features: options.OwnFeatures = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the curves and a sheet of the worst cases.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Let a robot work with each system on the same images, and compare their errors and effort."""
    from structlearn import interaction, load_system
    from structlearn.datasets import load_folders
    from structlearn.features import load_features
    from structlearn.io import check_writable

    own = [feature for source in features or [] for feature in load_features(source)]
    systems = {source: load_system(source, own) for source in system}
    player = interaction.get_robot(robot, brush_radius)
    figures = [] if out is None else [out / "curves.png", out / "worst.png"]
    options.protect(options.pictures_in(images, masks, strokes), figures)
    for path in figures:
        check_writable(path)
    data = load_folders(images, masks, strokes)
    play: dict[str, Any] = {"robot": player, "n_strokes": n_strokes, "random_state": seed}
    scores = interaction.evaluate(systems, *data[:3], **play, n_jobs=jobs, names=data.names)
    print(
        json.dumps({n: _summary(own) for n, own in scores.items()}) if as_json else _table(scores)
    )
    if figures:
        from structlearn.studies import plots, sheets

        plots.save_figure(plots.curves(scores), figures[0])
        plots.save_figure(sheets.worst_cases(systems, scores, data, **play), figures[1])
        typer.echo(f"Wrote {figures[0]} and {figures[1]}", err=True)


def _by_image(scores: "Scores") -> dict[str, Any]:
    return {
        "effort": scores.effort,
        "er": scores.er,
        "last_error": scores.error[:, -1],
        "last_iou": scores.iou[:, -1],
        "strokes_to_85": scores.strokes_to(85),
        "strokes_to_90": scores.strokes_to(90),
        "stroke_cost": scores.cost[:, -1],
    }


def _summary(scores: "Scores") -> dict[str, Any]:
    return {name: float(values.mean()) for name, values in _by_image(scores).items()} | {
        "error_by_stroke": scores.error_by_stroke.tolist(),
        "iou_by_stroke": scores.iou_by_stroke.tolist(),
    }


def _table(scores: Mapping[str, "Scores"]) -> str:
    from structlearn.interaction.measures import with_error

    (first, base), *others = measures = [(name, _by_image(own)) for name, own in scores.items()]
    rows = [["mean (standard error)", *base]]
    for name, own in measures:
        rows.append([name, *map(with_error, own.values())])
    for name, own in others:
        changes = (with_error(own[key] - base[key], "+") for key in base)
        rows.append([f"{name} - {first}", *changes])
    return options.aligned(rows)
