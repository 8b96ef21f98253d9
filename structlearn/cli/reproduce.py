"""`structlearn reproduce`"""

import json
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from structlearn.cli import options
from structlearn.errors import check_choice

# The module and function of each study, and its result.
STUDIES = {
    "dynamic": ("dynamic", "study", "Kohli et al., Figure 10; needs no data"),
    "robots": ("kohli", "robots", "Kohli et al., Figure 2d"),
    "line-search": ("kohli", "searches", "Kohli et al., Table 2 and Figure 8"),
    "systems": ("kohli", "systems", "Kohli et al., Figure 9"),
    "visibility": ("visibility", "visibility", "Gulshan et al., Table 1"),
    "geodesic-share": ("gulshan", "geodesic_share", "Gulshan et al., Figure 11"),
    "stars": ("gulshan", "stars", "Gulshan et al., Figure 12"),
    "methods": ("gulshan", "methods", "Gulshan et al., Figure 13"),
    "dijkstra": ("visibility", "dijkstra", "Gulshan et al., Figure 14"),
    "defaults": ("gulshan", "defaults", "the effort of every system as shipped"),
}
_NAMES = ", ".join(f"{name} ({result})" for name, (_, _, result) in STUDIES.items())


def reproduce(
    name: Annotated[str, typer.Argument(help=_NAMES)],
    data: Annotated[Path | None, typer.Option(help="Folder that holds iseg and grabcut.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder to write to; results/NAME if absent.")
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(help="Folder of finished runs; OUT/cache, or results/cache without --out."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use a few images and values.")] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Run a paper's experiment, and write its results.json and figures. A long run resumes."""
    check_choice("the experiment's name", name, STUDIES)
    from structlearn.io import check_writable, replacing
    from structlearn.storage.model_file import plain
    from structlearn.studies.lab import Lab
    from structlearn.studies.plots import save_figure

    folder = out or Path("results", name)
    check_writable(folder / "results.json")
    module, function, _ = STUDIES[name]
    study = getattr(import_module(f"structlearn.studies.{module}"), function)
    report = study(Lab(data, cache or (out or Path("results")) / "cache", quick, seed, jobs))
    with replacing(folder / "results.json") as file:
        file.write(json.dumps(plain(report.results), indent=1).encode() + b"\n")
    for file_name, figure in report.figures.items():
        save_figure(figure, folder / file_name)

    print(options.aligned(report.rows))
    print(report.remark)
    print(f"Wrote {', '.join(['results.json', *report.figures])} to {folder}")
