"""Maximum flow on a flat grid, by push-relabel steps in waves.

A node's supply is its inflow less its outflow and its cost; a negative supply is a debt. A
breadth-first forest grows from the nodes with positive supply, along arcs with room. Each wave
lets the debts in the forest draw flow from its roots, uproots the branches that this broke, and
grows them again. Once the forest meets no debt, it is the smallest mask of least energy. An edit
is just another broken branch.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn.jit import inlined, kernel, phase
from structlearn.simd import LANES, any_of, doubles, load, store, where

# The first rows of `planes`. Then come the flows, the forward weights and, unless they are the
# same, the backward weights, each with a row per offset.
COST, SUPPLY, FLOW = 0, 1, 2
UNREACHED = 2**31 - 2
NO_ARC = -1
# A node's marks: to be uprooted, on the forest's frontier, tied to an infinite debt.
STALE, WAITING, TIED = 1, 2, 4

# Growth stops after this many debts on a branch, or a speck of supply would gather a whole
# background. The reach then rises, until the waves are plain global relabellings.
FIRST_REACH, REACH_GROWTH = 3.0, 1.2

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Nodes = NDArray[np.uint32]
Depths = NDArray[np.int32]
Arcs = NDArray[np.int16]
Marks = NDArray[np.int8]
# Indices are unsigned, which spares each look-up a test for negative ones.
Index = Any
ZERO, ONE = np.uint64(0), np.uint64(1)


class Network(NamedTuple):
    """A grid's state. Arc 2k runs along offset k, and arc 2k + 1 against it."""

    numbers: Doubles  # `planes`, flat
    supply: Doubles
    step: NDArray[np.uint64]  # by arc, what to add to a node to find the other end
    flow_at: NDArray[np.uint64]  # the same, to find the edge's flow in `numbers`
    weight_out_at: NDArray[np.uint64]
    weight_in_at: NDArray[np.uint64]
    depth: Depths
    parent: Arcs  # the arc that leads towards the root
    marks: Marks
    written: NDArray[np.bool_]  # by run of LANES nodes


def arc_table(shifts: tuple[int, ...], length: int, directed: bool) -> NDArray[np.uint64]:
    """Return the four look-ups by arc of a `Network`. Negative ones wrap round."""
    columns = []
    for k, shift in enumerate(shifts):
        flow = (FLOW + k) * length
        forward = flow + len(shifts) * length
        backward = forward + directed * len(shifts) * length
        columns.append((shift, flow, forward, backward))
        columns.append((-shift, flow - shift, backward - shift, forward - shift))
    return np.array(columns, np.int64).T.astype(np.uint64, order="C")


@kernel
def plant_roots(
    planes: Doubles, shifts: Integers, margin: int, depth: Depths, parent: Arcs, marks: Marks
) -> None:
    """Count the supplies, make the positive ones roots, and mark those that have room to grow."""
    n_offsets, length = len(shifts), len(depth)
    flow, forward, backward = planes[FLOW:], planes[FLOW + n_offsets :], planes[-n_offsets:]
    depth[:], parent[:] = UNREACHED, NO_ARC
    for p in range(margin, length - margin, LANES):
        inflow = doubles(0)
        for k in range(n_offsets):
            inflow += load(flow, (k, p - shifts[k])) - load(flow, (k, p))
        store(planes, (SUPPLY, p), inflow - load(planes, (COST, p)))
        store(depth, (p,), where(inflow > load(planes, (COST, p)), 0, load(depth, (p,))))
    for p in range(margin, length - margin, LANES):
        here, room = load(depth, (p,)), doubles(0)
        for k in range(n_offsets if any_of(here == 0) else 0):
            q = p - shifts[k]
            along, against = load(depth, (p + shifts[k],)) > here, load(depth, (q,)) > here
            if any_of(along) or any_of(against):
                room += where(along, load(forward, (k, p)) - load(flow, (k, p)), 0)
                room += where(against, load(backward, (k, q)) + load(flow, (k, q)), 0)
        store(marks, (p,), room > 0)  # true is STALE


@kernel
def complete_flow(
    planes: Doubles, arcs: NDArray[np.uint64], depth: Depths,
    parent: Arcs, marks: Marks, written: NDArray[np.bool_],
) -> bool:  # fmt: skip
    """Mend the forest at the stale nodes and make the flow maximal; False if it is unbounded."""
    numbers, supply = planes.reshape(-1), planes[SUPPLY]
    net = Network(
        numbers, supply, arcs[0], arcs[1], arcs[2], arcs[3], depth, parent, marks, written
    )
    lists = np.empty((6, len(depth) + 1), np.uint32)
    stale, frontier, debtors, scratch = lists[0], lists[1], lists[2], lists[3:]
    n_stale = n_frontier = ZERO
    for run in range(0, len(marks), LANES):
        for p in range(run, run + LANES * any_of(load(marks, (run,)) != 0)):
            stale[n_stale] = p
            n_stale += np.uint64(marks[p] != 0)
    # Counting afresh leaves no trace of a cost that was infinite or huge before an edit.
    for p in stale[:n_stale]:
        outflow = 0.0
        for arc in range(len(net.step)):
            outflow += _outflow(net, p, arc)
        supply[p] = -outflow - planes[COST, p]
    reach = FIRST_REACH
    while True:
        n_frontier = _uproot(net, stale, n_stale, frontier, n_frontier)
        n_frontier, n_debtors, n_grown = _grow(net, frontier, n_frontier, reach, debtors, scratch)
        if n_debtors == 0:
            return True
        reach *= REACH_GROWTH
        feasible, n_stale = _drain_ties(net, debtors[:n_debtors], stale, scratch)
        if not feasible:
            return False
        if n_stale:
            for p in debtors[:n_debtors]:  # their branches may be broken, so they wait a wave
                n_stale = _enlist(net, p, STALE, stale, n_stale)
        else:
            n_stale = _collect(net, debtors[:n_debtors], stale, scratch[0])
            # Relabelling may cost about as much as the growth that it could save.
            n_stale = _relabel(net, stale, n_stale, int(n_grown) + 4 * int(n_stale), scratch[0])


@phase
def _uproot(net: Network, stale: Nodes, n_stale: Index, frontier: Nodes, count: Index) -> Index:
    """Take the stale nodes and their descendants out of the forest, and add to its frontier."""
    depth, i = net.depth, ZERO
    while i < n_stale:
        p = stale[i]
        i += ONE
        depth[p] = UNREACHED
        for arc in range(len(net.step)):
            q = _across(net, p, arc)
            if net.parent[q] == arc ^ 1:
                n_stale = _enlist(net, q, STALE, stale, n_stale)
    for p in stale[:n_stale]:
        net.marks[p] &= ~STALE
        net.parent[p] = NO_ARC
        _note_write(net, p)
        if net.supply[p] > 0:
            depth[p] = 0
            count = _enlist(net, p, WAITING, frontier, count)
            continue
        for arc in range(len(net.step)):
            q = _across(net, p, arc)
            if depth[q] != UNREACHED and _room_in(net, p, arc) > 0:
                count = _enlist(net, q, WAITING, frontier, count)
    return count


@phase
def _grow(
    net: Network, frontier: Nodes, n_frontier: Index, reach: float, debtors: Nodes, scratch: Nodes
) -> tuple[Index, Index, Index]:
    """Extend the forest, shallowest first. Count the frontier left, the debtors and the growth."""
    depth, seeds, queue, debts_above = net.depth, scratch[0], scratch[1], scratch[2]
    n_seeds = _sort_by_depth(net, frontier[:n_frontier], seeds, queue)
    seed = head = tail = n_frontier = n_debtors = ZERO
    while seed < n_seeds or head < tail:
        if head == tail or (seed < n_seeds and depth[seeds[seed]] < depth[queue[head]]):
            p, debts = seeds[seed], 0
            seed += ONE
        else:
            p = debtors[n_debtors] = queue[head]
            debts = debts_above[head] + (net.supply[p] < 0)
            n_debtors += np.uint64(net.supply[p] < 0)
            head += ONE
            _note_write(net, p)
        if debts + 1 > reach:
            n_frontier = _enlist(net, p, WAITING, frontier, n_frontier)
            continue
        below = depth[p] + 1
        for arc in range(len(net.step)):
            q = _across(net, p, arc)
            if depth[q] > below and _room_out(net, p, arc) > 0:
                depth[q], net.parent[q] = below, arc ^ 1
                queue[tail], debts_above[tail] = q, debts
                tail += ONE
    return n_frontier, n_debtors, tail


@inlined
def _sort_by_depth(net: Network, frontier: Nodes, ordered: Nodes, starts: Nodes) -> Index:
    """Empty the frontier into `ordered`, without the nodes that have left the forest."""
    deepest = count = 0
    for p in frontier:
        net.marks[p] &= ~WAITING
        if net.depth[p] != UNREACHED:
            frontier[count] = p
            count += 1
            deepest = max(deepest, net.depth[p])
    starts[: deepest + 2] = 0
    for p in frontier[:count]:
        starts[net.depth[p] + 1] += 1
    for level in range(deepest):
        starts[level + 1] += starts[level]
    for p in frontier[:count]:
        ordered[starts[net.depth[p]]] = p
        starts[net.depth[p]] += 1
    return np.uint64(count)


@phase
def _collect(net: Network, debtors: Nodes, stale: Nodes, queue: Nodes) -> Index:
    """Pass debts towards the roots, deepest first so that they merge, and list what this breaks."""
    depth, left = net.depth, len(debtors)
    head = tail = n_stale = ZERO
    while left or head < tail:
        if head == tail or (left and depth[debtors[left - 1]] >= depth[queue[head]]):
            left -= 1
            p = debtors[left]
        else:
            p = queue[head]
            head += ONE
        for arc in range(len(net.step)):
            q = _across(net, p, arc)
            if depth[q] < depth[p] and _room_in(net, p, arc) > 0:
                queue[tail] = q
                tail += np.uint64(_draw(net, p, arc, -net.supply[p]))
                if net.supply[p] == 0:
                    break
        if depth[p] == 0 or net.supply[p] < 0 or _room_in(net, p, np.int64(net.parent[p])) <= 0:
            n_stale = _enlist(net, p, STALE, stale, n_stale)
    return n_stale


@phase
def _relabel(net: Network, stale: Nodes, n_stale: Index, budget: int, ring: Nodes) -> Index:
    """Let the stuck debts look for a way round, each drawing from its shallowest neighbour."""
    head = tail = ZERO
    for p in stale[:n_stale]:
        ring[tail] = p
        tail += np.uint64(net.supply[p] < 0)
    while head != tail and budget > 0:
        p = ring[head]
        head = head + ONE if head + ONE < len(ring) else ZERO
        budget -= 1
        while net.supply[p] < 0:
            best, least = NO_ARC, UNREACHED
            for arc in range(len(net.step)):
                level: Any = net.depth[_across(net, p, arc)]
                if level < least and _room_in(net, p, arc) > 0:
                    best, least = arc, level
            if best == NO_ARC:
                break
            net.depth[p] = max(net.depth[p], min(least + 1, len(ring)))
            if _draw(net, p, best, -net.supply[p]):
                ring[tail] = q = _across(net, p, best)
                n_stale = _enlist(net, q, STALE, stale, n_stale)
                tail = tail + ONE if tail + ONE < len(ring) else ZERO
    return n_stale


@phase
def _drain_ties(net: Network, debtors: Nodes, stale: Nodes, scratch: Nodes) -> tuple[bool, Index]:
    """Serve the infinite debts that could draw without limit, and list what this breaks.

    Nodes with infinite arcs to such a debt are background as well. It takes all that they have
    and all that can enter them, which is finite unless the constraints contradict each other.
    """
    tied, way_back = scratch[0], scratch[1]
    n_tied = n_stale = i = ZERO
    for p in debtors:
        for arc in range(len(net.step) if net.supply[p] == -np.inf else 0):
            if net.depth[_across(net, p, arc)] != UNREACHED and _room_in(net, p, arc) == np.inf:
                n_tied = _enlist(net, p, TIED, tied, n_tied)
    while i < n_tied:
        p = tied[i]
        i += ONE
        if net.supply[p] == np.inf:
            return False, n_stale
        for arc in range(len(net.step)):
            if _room_in(net, p, arc) == np.inf:
                way_back[n_tied] = arc ^ 1
                n_tied = _enlist(net, _across(net, p, arc), TIED, tied, n_tied)
    while i > 0:
        i -= ONE
        p = tied[i]
        for arc in range(len(net.step)):
            q = _across(net, p, arc)
            if not net.marks[q] & TIED and _room_in(net, p, arc) > 0:
                _draw(net, p, arc, np.inf)
                n_stale = _enlist(net, q, STALE, stale, n_stale)
        if net.supply[p] > 0:
            _draw(net, _across(net, p, np.int64(way_back[i])), way_back[i] ^ 1, net.supply[p])
    for p in tied[:n_tied]:
        net.marks[p] &= ~TIED
        n_stale = _enlist(net, p, STALE, stale, n_stale)
    return True, n_stale


@inlined
def _draw(net: Network, p: Index, arc: int, wanted: float) -> bool:
    """Move up to `wanted` into p along an arc, and tell whether that used up the other end."""
    q, room = _across(net, p, arc), _room_in(net, p, arc)
    amount, before = min(wanted, room), net.supply[q]
    # A full arc is set to its weight, since a rounded sum could leave a sliver of room.
    full = net.numbers[p + net.weight_in_at[arc]]
    inflow = full if wanted >= room else amount - _outflow(net, p, arc)
    net.numbers[p + net.flow_at[arc]] = inflow if arc & 1 else -inflow
    net.supply[p] += amount
    net.supply[q] -= amount
    _note_write(net, p)
    _note_write(net, q)
    return bool((before >= 0) & (before <= amount))


@inlined
def _across(net: Network, p: Index, arc: int | np.int64) -> Index:
    return np.uint32(p + net.step[arc])


@inlined
def _outflow(net: Network, p: Index, arc: int | np.int64) -> float:
    flow = net.numbers[p + net.flow_at[arc]]
    return -flow if arc & 1 else flow


@inlined
def _room_out(net: Network, p: Index, arc: int) -> float:
    return net.numbers[p + net.weight_out_at[arc]] - _outflow(net, p, arc)


@inlined
def _room_in(net: Network, p: Index, arc: int | np.int64) -> float:
    return net.numbers[p + net.weight_in_at[arc]] + _outflow(net, p, arc)


@inlined
def _note_write(net: Network, p: Index) -> None:
    net.written[p // np.uint64(LANES)] = True


@inlined
def _enlist(net: Network, p: Index, mark: int, nodes: Nodes, count: Index) -> Index:
    """Append p to the list of nodes with this mark, unless it is there, and return its length."""
    is_new = net.marks[p] & mark == 0
    nodes[count] = p
    net.marks[p] |= mark
    return count + np.uint64(is_new)
