"""Work over examples on threads. The kernels release the GIL, so nothing is copied."""

import math
import numbers
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from structlearn import progress
from structlearn.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# In pixels.
_SMALL, _BATCH = 10_000, 50_000

_limits: list[Any] = []
_limits_lock = threading.Lock()


class Workers:
    """Maps a function over items in order, on a pool of threads or on the caller's own."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, count: int = 1) -> None:
        self._map = map if pool is None else pool.map
        self.count = count

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        title: str | None = None,
        size: float = math.inf,
    ) -> list[Result]:
        """Return the results. With a title, report progress under it.

        Items of a small `size` in pixels stay on this thread, because Python is most of their work.
        """
        mapped = (self._map if size >= _SMALL else map)(function, items)
        if title is None:
            return list(mapped)
        results = []
        with progress.task(title) as report:
            for result in mapped:
                results.append(result)
                report(len(results) / len(items), f"{len(results)} of {len(items)}")
        return results

    def batches(self, n_items: int, size: float) -> list[slice]:
        """Split items into enough batches to balance the load, each worth handing to a thread."""
        count = 1 if self.count == 1 else min(n_items, math.ceil(n_items * size / _BATCH))
        bounds = [n_items * index // max(count, 1) for index in range(max(count, 1) + 1)]
        return list(map(slice, bounds[:-1], bounds[1:]))


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Workers]:
    """Yield workers as scikit-learn counts them: None is one, and -1 is every core.

    BLAS is held to one thread meanwhile, so that the two kinds of thread do not multiply.
    """
    count = _thread_count(n_jobs)
    with _one_blas_thread():
        if count == 1:
            yield Workers()
            return
        pool = ThreadPoolExecutor(count)
        try:
            yield Workers(pool, count)
        finally:
            pool.shutdown(cancel_futures=True)


def _thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a positive count, or -1 for every core, got {n_jobs!r}")
    if n_jobs > 0:
        return int(n_jobs)
    from joblib import cpu_count  # respects affinity masks and container quotas

    return max(1, cpu_count() + 1 + n_jobs)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of overlapping users only the last one lifts it."""
    with _limits_lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _limits_lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
