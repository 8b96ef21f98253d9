"""`structlearn tune`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from structlearn.cli import options
from structlearn.errors import InputError, check_choice


def tune(
    images: options.Images,
    masks: options.Masks,
    system: Annotated[str, typer.Option(metavar="NAME", help="A named system, as for segment.")],
    out: Annotated[Path, typer.Option(help="Model file to write.")],
    strokes: options.FirstStrokes = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=X,Y,...]",
            help="A parameter to search, and its values. Repeat it. The default is all of them.",
        ),
    ] = None,
    values: Annotated[int, typer.Option(min=2, help="Values to try where none are given.")] = 10,
    under: Annotated[
        str, typer.Option(help="robot, or the static brush (the strokes alone) or trimap.")
    ] = "robot",
    measure: Annotated[str, typer.Option(help="What to lower: er, effort or error.")] = "er",
    robot: options.RobotName = "center",
    n_strokes: options.StrokeCount = 20,
    brush_radius: options.BrushRadius = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Search a system's parameters one at a time, and save the best as a model."""
    check_choice("--under", under, ("robot", "brush", "trimap"))
    check_choice("--measure", measure, ("er", "effort", "error"))
    if under == "brush" and strokes is None:
        raise InputError("--under brush needs --strokes")
    if measure == "effort" and (under != "robot" or not n_strokes):
        raise InputError("--measure effort counts a robot's strokes, so it needs some")
    from structlearn import evaluate, load_system
    from structlearn.datasets import load_folders
    from structlearn.interaction import get_robot
    from structlearn.io import check_writable
    from structlearn.learning.line_search import line_search, trimap
    from structlearn.systems.named import parameters_of

    name, start = parameters_of(system, {})
    grids = dict(_grid(text, start, values) for text in parameter or start)
    for key, grid in grids.items():
        for value in grid:
            load_system(system, (), **{key: value})  # refuses a bad value before the long work
    play: dict[str, Any] = {"robot": get_robot(robot, brush_radius), "random_state": seed}
    play |= {"n_strokes": n_strokes if under == "robot" else 0, "n_jobs": jobs}
    options.protect(options.pictures_in(images, masks, strokes), [out])
    check_writable(out)
    data = load_folders(images, masks, strokes)
    given = list(map(trimap, data.masks)) if under == "trimap" else data.strokes

    def errors_of(params: dict[str, Any]) -> Any:
        systems = {name: load_system(name, **params)}
        scores = evaluate(systems, data.images, data.masks, given, names=data.names, **play)[name]
        return scores.error.mean(axis=1) if measure == "error" else getattr(scores, measure)

    best, lines = line_search(errors_of, start, grids)
    load_system(name, (), **best).save(out)
    rows = [["parameter", "best", "jackknife sd", measure, "leave-one-out"]]
    for line in lines:
        least = line.errors.mean(axis=1).min()
        numbers = line.best, line.jackknife_variance**0.5, least, line.leave_one_out_error
        rows.append([line.parameter, *(f"{number:.4g}" for number in numbers)])
    print(options.aligned(rows))
    print(f"Wrote {out}, which is {name}:{','.join(f'{k}={v:g}' for k, v in best.items())}")


def _grid(text: str, start: Mapping[str, float], count: int) -> tuple[str, list[float]]:
    """Return a parameter and its values. The default ones begin with the present value."""
    from structlearn.learning.line_search import default_grid
    from structlearn.systems.named import as_number

    name, _, listed = text.partition("=")
    check_choice("--parameter", name, start)
    values = (
        map(as_number, listed.split(",")) if listed else [start[name], *default_grid(name, count)]
    )
    return name, list(dict.fromkeys(values))
