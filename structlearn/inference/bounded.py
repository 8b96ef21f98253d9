"""A cut that stops as soon as it is provably within a given gap of the least energy.

Chambolle-Pock steps in float32 move pixel values in [0, 1] and flows within their capacities. Any
such flow bounds the least energy from below, and thresholding the values gives a labelling. Both
are kept, so a problem that changed a little is solved again in a few steps. Steps are spent only
on the runs of 16 pixels that are not yet settled, and on their neighbours.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn.inference.lattice import Lattice, Offset
from structlearn.jit import inlined, kernel
from structlearn.simd import LANES, any_of, doubles, load, singles, store, total, where

Singles = NDArray[np.float32]
Cells = NDArray[np.int8]
Flags = NDArray[np.uint8]
Runs = NDArray[np.int32]
Shifts = tuple[int, ...]
Terms = tuple[Singles, Singles, Singles, Shifts]

# Twice float32's unit roundoff, and more than one term can lose to underflow.
_ROUNDING, _UNDERFLOW = 2.0**-23, 2.0**-126
# Covers the float32 sums of non-negative terms that make up the gap itself.
_SUMMING = 1 + 2.0**-15

_STEPS_PER_CHECK = 8
_OVER_RELAXATION = 1.6
# The flows' step, over the mean capacity. It shrinks as the sweeps add up and the values' step
# grows to match, because what is left by then is wide regions that have to change label together.
_FIRST_FLOW_STEP, _SWEEPS_TO_HALVE = 0.25, 12
# After this many steps per pixel, an exact cut finishes sooner.
_MAX_SWEEPS = 400
# Values trail flows by this many runs, so that no load waits on a store just made.
_LAG = 8


class BoundedCut:
    """The values and flows of one grid, kept from one solve to the next."""

    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        self.values = lattice.zeros()
        self.flow = lattice.zeros(len(lattice.offsets))

    def solve(
        self, cost: Singles, forward: Singles, backward: Singles, gap: float
    ) -> tuple[Cells, float]:
        """Return labels, and a bound on how far their energy is above the least.

        The arrays are in the lattice's flat layout, and the terms mean what they do in `grid_cut`.
        The bound holds for any terms that round to these in float32. It exceeds `gap` only if the
        steps stall, as infinite edges make them do, or if rounding forbids so small a gap. An exact
        cut can then start from `flow`.
        """
        shifts, margin = self.lattice.shifts, self.lattice.margin
        labels = np.zeros(len(cost), np.int8)
        kept = self.values, self.flow
        found = _solve(cost, forward, backward, shifts, margin, *kept, labels, gap)
        return labels, found

    def restart(self, labels: Cells, flow: Mapping[Offset, NDArray[Any]]) -> None:
        """Go on from a solution that was found in another way."""
        self.values[:] = labels
        for offset, row in self.lattice.by_offset(self.flow).items():
            row[...] = flow[offset]

    def copy(self) -> "BoundedCut":
        other = BoundedCut(self.lattice)
        other.values[:], other.flow[:] = self.values, self.flow
        return other


@kernel
def _solve(
    cost: Singles,
    forward: Singles,
    backward: Singles,
    shifts: Shifts,
    margin: int,
    values: Singles,
    flow: Singles,
    labels: Cells,
    gap: float,
) -> float:
    n_runs = len(cost) // LANES
    first, last = margin // LANES, n_runs - margin // LANES
    capacity = _clip_flow(forward, backward, flow)
    ahead = _aligned_copy(values)
    gaps = np.zeros((n_runs // LANES + 1) * LANES, np.float32)
    unsettled, live = np.zeros(n_runs, np.uint8), np.zeros(n_runs, np.uint8)
    touched = np.ones(n_runs, np.uint8)
    runs = np.empty(n_runs, np.int32)
    terms = cost, forward, backward, shifts
    sweeps = 0.0
    while True:
        count = _list(touched, first, last, runs)
        found = _measure(terms, values, flow, runs, count, gaps, unsettled)
        if found <= gap or sweeps >= _MAX_SWEEPS:
            break
        _spread(unsettled, shifts, first, last, live)
        count = _list(live, first, last, runs)
        if not count:
            break
        flow_step = capacity * _FIRST_FLOW_STEP / (1 + sweeps / _SWEEPS_TO_HALVE) + 1e-30
        for step in range(_STEPS_PER_CHECK):
            # The last step is plain, which leaves values and flows within their bounds.
            relaxation = _OVER_RELAXATION if step < _STEPS_PER_CHECK - 1 else 1.0
            _step(terms, values, flow, ahead, runs, count, flow_step, relaxation)
        _spread(live, shifts, first, last, touched)
        sweeps += _STEPS_PER_CHECK * count / n_runs + 0.25  # a check has a cost of its own
    for p in range(0, len(cost), LANES):
        store(labels, (p,), load(values, (p,)) > 0.5)
    return found


@inlined
def _clip_flow(forward: Singles, backward: Singles, flow: Singles) -> float:
    """Fit the kept flow to new capacities, and return the mean of the finite, positive ones."""
    sums, counts = singles(0), singles(0)
    for d in range(len(flow)):
        for p in range(0, flow.shape[1], LANES):
            most, least = load(forward, (d, p)), load(backward, (d, p))
            store(flow, (d, p), min(max(load(flow, (d, p)), 0 - least), most))
            both = where(most < np.inf, most, 0) + where(least < np.inf, least, 0)
            sums += both
            counts += both > 0
    return total(sums) / (2 * total(counts) + 1)


@kernel
def _aligned_copy(values: Singles) -> Singles:
    spare = np.empty(len(values) + LANES, np.float32)
    skip = -np.intp(spare.ctypes.data) // spare.itemsize % LANES
    for p in range(0, len(values), LANES):
        store(spare, (skip + p,), load(values, (p,)))
    return spare[skip : skip + len(values)]


# Unsigned indices spare the next two loops numba's test for negative ones.


@inlined
def _list(flags: Flags, first: int, last: int, runs: Runs) -> int:
    count = 0
    for run in range(first, last):
        runs[np.uintp(count)] = run
        count += flags[np.uintp(run)]
    return count


@inlined
def _spread(flags: Flags, shifts: Shifts, first: int, last: int, out: Flags) -> None:
    """Flag the flagged runs, and those that share an edge with them."""
    for run in range(first, last):
        out[np.uintp(run)] = flags[np.uintp(run)]
    for shift in shifts:
        for jump in (shift // LANES, -(-shift // LANES)):
            for run in range(first, last):
                out[np.uintp(run)] |= flags[np.uintp(run + jump)] | flags[np.uintp(run - jump)]


@inlined
def _step(
    terms: Terms,
    values: Singles,
    flow: Singles,
    ahead: Singles,
    runs: Runs,
    count: int,
    flow_step: float,
    relaxation: float,
) -> None:
    """Raise flows along the slope of the extrapolated values, then lower the values' energy."""
    cost, forward, backward, shifts = terms
    value_step, overshoot = 1 / (4 * len(shifts) * flow_step), relaxation - 1
    for i in range(count + _LAG):
        if i < count:
            p = runs[np.uintp(i)] * LANES
            here = load(ahead, (p,))
            for d in range(len(shifts)):
                old = load(flow, (d, p))
                pushed = old + flow_step * (here - load(ahead, (p + shifts[d],)))
                new = min(max(pushed, 0 - load(backward, (d, p))), load(forward, (d, p)))
                store(flow, (d, p), new + overshoot * (new - old))
        if i >= _LAG:
            p = runs[np.uintp(i - _LAG)] * LANES
            excess = load(cost, (p,))
            for d in range(len(shifts)):
                excess += load(flow, (d, p)) - load(flow, (d, p - shifts[d]))
            old = load(values, (p,))
            new = min(max(old - value_step * excess, 0), 1)
            store(values, (p,), new + overshoot * (new - old))
            store(ahead, (p,), new + (new - old))


@inlined
def _measure(
    terms: Terms,
    values: Singles,
    flow: Singles,
    runs: Runs,
    count: int,
    gaps: Singles,
    unsettled: Flags,
) -> float:
    """Bring these runs' parts of the duality gap up to date, and return the whole.

    The gap is a sum of non-negative terms, so nothing cancels: the excess of each pixel that would
    rather have the other label, and the spare capacity of each cut edge. Flows count a little less
    than they are, to fit capacities that were rounded up.
    """
    cost, forward, backward, shifts = terms
    for i in range(count):
        run = runs[np.uintp(i)]
        p = run * LANES
        value = load(values, (p,))
        label = singles(value > 0.5)
        outflow, spare, cut = doubles(0), singles(0), singles(0)
        for d in range(len(shifts)):
            own = load(flow, (d, p))
            outflow += doubles(own) - load(flow, (d, p - shifts[d]))
            drop = label - singles(load(values, (p + shifts[d],)) > 0.5)
            paid = where(drop > 0, load(forward, (d, p)), load(backward, (d, p)))
            paid = where(drop == 0, 0, paid)
            spare += paid - drop * own
            cut += paid
        own_cost = load(cost, (p,))
        excess = singles(outflow * (1 - _ROUNDING) + own_cost)
        regret = max(where(label > 0, excess, 0 - excess), 0) + spare
        size = max(own_cost, 0 - own_cost) + 2 * cut
        rounding = _ROUNDING * where(size < np.inf, size, where(cut < np.inf, 2 * cut, 0))
        gaps[np.uintp(run)] = total(regret + rounding)
        unsettled[np.uintp(run)] = any_of(max(regret - 8 * rounding, value * (1 - value)) > 0)
    found = doubles(0)
    for run in range(0, len(gaps), LANES):
        found += load(gaps, (run,))
    return total(found) * _SUMMING + _UNDERFLOW * (len(cost) + 2 * flow.size)
