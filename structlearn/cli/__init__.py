"""The command line. Commands import the package on use, so that `--help` is instant."""

import sys
import warnings

import typer

from structlearn import progress
from structlearn.cli.evaluate import evaluate
from structlearn.cli.reproduce import reproduce
from structlearn.cli.segment import segment
from structlearn.cli.train import train
from structlearn.cli.tune import tune
from structlearn.errors import InputError

app = typer.Typer(
    help="Max-margin structured learning with a user in the loop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (reproduce, train, segment, evaluate, tune):
    app.command()(command)


def main() -> None:
    """Run a command, and report a user's mistake in one line."""
    warnings.formatwarning = lambda message, *args, **kwargs: f"warning: {message}\n"
    try:
        with progress.shown():
            app()
    except InputError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
