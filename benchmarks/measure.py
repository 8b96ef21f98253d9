"""Time and memory. This file also runs on Python 3.6."""

import time
from pathlib import Path
from typing import Any, Callable, Tuple


def best_time(work: Callable[[], Any], seconds: float = 0.3) -> Tuple[float, Any]:
    """Return the least time of as many runs as start within `seconds`, and the last result."""
    times = []
    while not times or (sum(times) < seconds and len(times) < 50):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def megabytes(field: str) -> float:
    """Return this process's present memory, "VmRSS", or its peak, "VmHWM". Linux only."""
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024
