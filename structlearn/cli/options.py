"""Options and checks that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from structlearn.errors import InputError

Jobs = Annotated[int, typer.Option(help="Threads to use; -1 is every core.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of all that is random.")]


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever path it is reached."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    taken = {identity(path) for path in inputs if path.is_file()}
    for path in outputs:
        if path.exists() and identity(path) in taken:
            raise InputError(f"{path}: is an input and would be overwritten; choose another --out")
