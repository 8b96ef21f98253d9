"""`structlearn reproduce`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from structlearn.cli.options import Jobs, Seed
from structlearn.errors import check_choice


def reproduce(
    name: Annotated[str, typer.Argument(help="dynamic: Figure 10 of Kohli et al.")],
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(help="Folder to write to; results/NAME if absent.")
    ] = None,
    jobs: Jobs = -1,
) -> None:
    """Run a paper's experiment, and write its results.json and its figure."""
    check_choice("the experiment's name", name, ["dynamic"])
    from structlearn.io import check_writable, replacing
    from structlearn.studies import dynamic
    from structlearn.studies.plots import save_figure

    folder = out or Path("results", name)
    results_path, figure_path = folder / "results.json", folder / "figure10.png"
    check_writable(results_path)
    outcome = dynamic.run(seed, n_jobs=jobs)
    results = outcome.results()
    with replacing(results_path) as file:
        file.write(json.dumps(results, indent=1).encode() + b"\n")
    save_figure(outcome.figure(), figure_path)

    print("Strokes   Static  Dynamic  Difference (test error, %; standard error over images)")
    for count in range(0, len(results["static_error"]), 10):
        first, last = results["static_error"][count], results["dynamic_error"][count]
        spread = results["difference_standard_error"][count]
        print(f"{count:7d} {first:8.2f} {last:8.2f}  {last - first:+.2f} +/- {spread:.2f}")
    for feature, path in results["weights"].items():
        print(f"Weight of {feature}: {path[0]:.2f} static, {path[-1]:.2f} dynamic")
    print(dynamic.CAVEAT)
    print(f"Wrote {results_path} and {figure_path}")
