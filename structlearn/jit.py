"""How hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL.

    The cache misses a change in a callee from another file, so kernels that call each other share
    a file. Kernels check no bounds: their callers validate first.
    """
    return numba.njit(function, cache=True, nogil=True, error_model="numpy")


def phase(function: Function) -> Function:
    """Declare a part of a kernel that allocates nothing, and so needs no reference counts."""
    return register_jitable(_nrt=False, error_model="numpy")(function)


def inlined(function: Function) -> Function:
    """Declare a `phase` that is compiled into the loop that calls it."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)
