"""Progress of long work, on standard error. Nothing is shown outside `shown()`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Report = Callable[[float, str], None]

_SECONDS_BETWEEN_LINES, _SHARE_FOR_PACE = 10, 0.05
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def shown(enabled: bool = True) -> Iterator[None]:
    """Show the tasks started inside: as bars on a terminal, and as a line now and then in a log."""
    if not enabled or _display.get() is not None:
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[status]}")
    options = {"transient": True, "redirect_stdout": False, "disable": not console.is_terminal}
    with Progress(*columns, console=console, **options) as display:  # type: ignore[arg-type]
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(title: str) -> Iterator[Report]:
    """Yield a function that takes the share of the work that is done, and a remark."""
    display = _display.get()
    if display is None:
        yield lambda share, remark: None
        return
    identifier = display.add_task(title, total=1, status="")
    last_line = time.monotonic()
    # The pace is taken from the first report on, so that compiling and set-up do not count.
    first: tuple[float, float] | None = None

    def report(share: float, remark: str) -> None:
        nonlocal first, last_line
        now = time.monotonic()
        start, share_at_start = first = first or (now, share)
        if share - share_at_start >= _SHARE_FOR_PACE:
            seconds = (now - start) * (1 - share) / (share - share_at_start)
            remark += f", about {timedelta(seconds=round(seconds))} left"
        display.update(identifier, completed=share, status=remark)
        if display.disable and now - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = now
            display.console.print(f"{title}: {remark}", soft_wrap=True)

    try:
        yield report
    finally:
        display.remove_task(identifier)
