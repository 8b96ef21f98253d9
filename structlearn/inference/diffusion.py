"""A rough maximum flow by diffusion, from which the exact solver starts.

Sweeps in float32 even out the supplies of neighbours, as far as their edges allow. That cancels
most debts at the speed of vector code. The result affects only the time that an exact cut takes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.inference.maxflow import COST, FLOW, SUPPLY, Doubles, Integers
from structlearn.jit import inlined, kernel
from structlearn.simd import LANES, any_of, doubles, load, singles, store, swap_pairs, where

Singles = NDArray[np.float32]

# Diffusion overshoots, so that supply travels as a wave and not as a random walk.
OVERSHOOT, LAST_OVERSHOOT = 1.9, 1.5
SWEEPS_BY_ROUND = (6, 12, 12, 12, 12, 12)
RUNS_IN_CACHE = 128
ALTERNATE = np.arange(LANES + 1, dtype=np.float32) % 2


@kernel
def start_flow(
    planes: Doubles, shifts: Integers, margin: int, rough: Singles, unit: float, quantum: float,
    largest: float,
) -> None:  # fmt: skip
    """Improve `rough`, a flow in multiples of `unit`, by diffusion, and make it the flow.

    It is kept within `largest` units, and rounded to multiples of `quantum` units.
    """
    n_offsets, length = rough.shape
    flow, forward, backward = planes[FLOW:], planes[FLOW + n_offsets :], planes[-n_offsets:]
    # Single precision borrows the rows that are written last, two of its own to each.
    halves = planes.view(np.float32).reshape(-1, length)
    supply, bounds = halves[2 * SUPPLY], halves[2 * FLOW :]
    directed, per_unit = int(len(forward) > n_offsets), 1 / unit
    for k in range(n_offsets):
        for p in range(0, length, LANES):
            ahead = min(singles(load(forward, (k, p)) * per_unit), largest)
            behind = min(singles(load(backward, (k, p)) * per_unit), largest)
            store(bounds, (2 * k, p), ahead)
            store(bounds, (2 * k + directed, p), behind)
            given = load(rough, (k, p))
            store(rough, (k, p), where(given == given, min(max(given, 0 - behind), ahead), 0))
    for p in range(margin, length - margin, LANES):
        left = min(max(singles(load(planes, (COST, p)) * -per_unit), -largest), largest)
        for k in range(n_offsets):
            left += load(rough, (k, p - shifts[k])) - load(rough, (k, p))
        store(supply, (p,), left)
    _diffuse(supply, rough, bounds, directed, shifts, margin)

    rounder = 1.5 * 2.0**52 * quantum
    for k in range(n_offsets):
        for p in range(0, length, LANES):
            found = doubles(load(rough, (k, p)))
            most, least = load(forward, (k, p)), 0 - load(backward, (k, p))
            inner = min(max((found + rounder - rounder) * unit, least), most)
            # An edge that is full in single precision must not keep a sliver of room.
            outer = found * (unit * (1 + 2.0**-22))
            store(flow, (k, p), where(outer > most, most, where(outer < least, least, inner)))


@kernel
def _diffuse(
    supply: Singles, flow: Singles, bounds: Singles, directed: int, shifts: Integers, margin: int
) -> None:
    """Sweep over all runs of nodes, and then only near the open arcs from a supply to a debt."""
    runs = np.empty(len(supply) // LANES, np.int64)
    unsettled, spare = np.empty(len(runs), np.uint8), np.empty(len(runs), np.uint8)
    unsettled[:] = 1
    lag = margin // LANES
    for n_sweeps in SWEEPS_BY_ROUND:
        count = 0
        for run in range(lag, len(runs) - lag):
            runs[count] = run * LANES
            count += unsettled[run]
        if count == 0:
            return
        # Each sweep trails the one before by a row, so that all pass while the data is in cache.
        end = count + n_sweeps * lag
        block = max(lag, RUNS_IN_CACHE) if count > 4 * RUNS_IN_CACHE else end
        for front in range(0, end, block):
            for sweep in range(n_sweeps):
                first = front - sweep * lag
                part = runs[max(first, 0) : min(max(first + block, 0), count)]
                rate = (OVERSHOOT if sweep < n_sweeps - 1 else LAST_OVERSHOOT) / 2
                for k in range(len(shifts)):
                    ahead, behind = bounds[2 * k], bounds[2 * k + directed]
                    _even_out(supply, flow[k], ahead, behind, shifts[k], part, rate)
        unsettled[:] = 0
        for p in runs[:count]:
            here, clash = load(supply, (p,)), singles(0)
            for k in range(len(shifts)):
                ahead_room = load(bounds, (2 * k, p)) - load(flow, (k, p))
                behind_room = load(bounds, (2 * k + directed, p)) + load(flow, (k, p))
                opposed = 0 - here * load(supply, (p + shifts[k],))
                clash = max(clash, min(where(here > 0, ahead_room, behind_room), opposed))
            unsettled[p // LANES] = any_of(clash > 0)
        for shift in shifts:
            for steps in range(1, 2 if abs(shift) < LANES else 3):
                _spread(unsettled, max((abs(shift) * steps + LANES // 2) // LANES, 1), spare)


@inlined
def _spread(flags: NDArray[np.uint8], distance: int, before: NDArray[np.uint8]) -> None:
    for i in range(len(flags)):
        before[i] = flags[i]
    later, later_before = flags[distance:], before[distance:]
    for i in range(len(later)):
        later[i] |= before[i]
    for i in range(len(later)):
        flags[i] |= later_before[i]


@inlined
def _even_out(
    supply: Singles, flow: Singles, ahead: Singles, behind: Singles, shift: int, runs: Integers,
    rate: float,
) -> None:  # fmt: skip
    """Move a share of the difference in supply along one offset's edges, as far as they allow."""
    if abs(shift) == 1:
        # Every other edge at a time, so that no two share a node.
        rates = load(ALTERNATE, (int(shift > 0),)) * rate
        for parity in range(2):
            for run in runs:
                p = run + parity
                here = load(supply, (p,))
                moved = _move(flow, ahead, behind, p, rates * (here - swap_pairs(here)))
                store(supply, (p,), here - moved + swap_pairs(moved))
        return
    # Edges of one run that do share nodes would diverge at the full rate.
    rates = singles(rate if abs(shift) >= LANES else rate / 2)
    # Loading what was only just stored stalls, so near neighbours are not visited in turn.
    stride = abs(shift) // LANES + 2 if abs(shift) < 8 * LANES else 1
    for first in range(stride):
        for p in runs[first::stride]:
            here = load(supply, (p,))
            moved = _move(flow, ahead, behind, p, rates * (here - load(supply, (p + shift,))))
            store(supply, (p,), here - moved)
            store(supply, (p + shift,), load(supply, (p + shift,)) + moved)


@inlined
def _move(flow: Singles, ahead: Singles, behind: Singles, p: int, amounts: Any) -> Any:
    old = load(flow, (p,))
    new = min(max(old + amounts, 0 - load(behind, (p,))), load(ahead, (p,)))
    store(flow, (p,), new)
    return new - old
