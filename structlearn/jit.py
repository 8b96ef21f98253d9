"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL.

    The cache misses a change in a callee from another file, so kernels that call each other share
    a file. Kernels check no bounds: their callers validate first.
    """
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


def inlined(function: Function) -> Function:
    """Compile a small step of a hot loop into each kernel that calls it."""
    return numba.njit(function, forceinline=True, error_model="numpy")
