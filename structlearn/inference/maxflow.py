"""Maximum flow on a flattened grid, by Boykov and Kolmogorov's two search trees."""

from typing import NamedTuple

import numpy as np

from structlearn.jit import kernel

SOURCE, FREE, SINK = 1, 0, -1
ROOT, ORPHAN = -1, -2
PAGE_BITS = 6


class Network(NamedTuple):
    """Edge k of node p joins it to p + shifts[k]. Arc 2k runs along it and arc 2k + 1 against."""

    shifts: np.ndarray
    cost: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    flow: np.ndarray
    supply: np.ndarray
    tree: np.ndarray
    parent: np.ndarray
    depth: np.ndarray
    checked: np.ndarray
    queued: np.ndarray
    active: np.ndarray
    orphans: np.ndarray
    written: np.ndarray
    clock: np.ndarray


@kernel
def augment_all(net: Network, edited: np.ndarray, epoch: int) -> bool:
    """Mend the trees at the edited nodes and complete the flow. False if it is unbounded."""
    shifts, cost, forward, backward, flow, supply, tree, parent = net[:8]
    depth, checked, queued, active, orphans, written, clock = net[8:]
    n, n_arcs = len(cost), 2 * len(shifts)
    ends = np.zeros(4, np.int64)

    def head(p: int, arc: int) -> int:
        return p - shifts[arc >> 1] if arc & 1 else p + shifts[arc >> 1]

    def room(p: int, arc: int, side: int) -> float:
        k = arc >> 1
        owner = p - shifts[k] if arc & 1 else p
        if (arc & 1) == (side < 0):
            return forward[k, owner] - flow[k, owner]
        return backward[k, owner] + flow[k, owner]

    def push(p: int, arc: int, side: int, amount: float) -> None:
        k = arc >> 1
        owner = p - shifts[k] if arc & 1 else p
        full = amount >= room(p, arc, side)
        written[owner >> PAGE_BITS] = epoch
        if (arc & 1) == (side < 0):
            flow[k, owner] = forward[k, owner] if full else flow[k, owner] + amount
        else:
            flow[k, owner] = -backward[k, owner] if full else flow[k, owner] - amount

    def activate(p: int) -> None:
        if not queued[p]:
            queued[p] = True
            active[ends[1] % n] = p
            ends[1] += 1

    def orphan(p: int) -> None:
        if parent[p] != ORPHAN:
            parent[p] = ORPHAN
            written[p >> PAGE_BITS] = epoch
            orphans[ends[3] % n] = p
            ends[3] += 1

    def release(p: int) -> None:
        for arc in range(n_arcs):
            q = head(p, arc)
            if tree[q] != FREE:
                if parent[q] == arc ^ 1:
                    orphan(q)
                if room(q, arc ^ 1, tree[q]) > 0:
                    activate(q)

    clock[0] += 1
    for p in edited:
        left = -cost[p]
        for k in range(len(shifts)):
            left += flow[k, p - shifts[k]] - flow[k, p]
        supply[p] = left
        written[p >> PAGE_BITS] = epoch
        if left != 0:
            side = SOURCE if left > 0 else SINK
            if tree[p] == -side:
                release(p)
            tree[p], depth[p], checked[p] = side, 0, clock[0]
            if parent[p] != ORPHAN:
                parent[p] = ROOT
        elif tree[p] != FREE:
            orphan(p)
        if tree[p] != FREE:
            activate(p)
    for i in range(ends[3]):
        if supply[orphans[i]] != 0:
            parent[orphans[i]] = ROOT

    while True:
        now = clock[0]
        while ends[2] < ends[3]:
            p = orphans[ends[2] % n]
            ends[2] += 1
            if parent[p] != ORPHAN:
                continue
            side, best, least = tree[p], ROOT, n
            for arc in range(n_arcs):
                q = head(p, arc)
                if tree[q] != side or room(p, arc, -side) <= 0:
                    continue
                r, steps = q, 0
                while checked[r] != now and parent[r] >= 0:
                    r, steps = head(r, parent[r]), steps + 1
                if parent[r] == ORPHAN:
                    continue
                if parent[r] != ROOT:
                    steps += depth[r]
                if steps < least:
                    best, least = arc, steps
                while q != r:
                    checked[q], depth[q] = now, steps
                    written[q >> PAGE_BITS] = epoch
                    q, steps = head(q, parent[q]), steps - 1
            parent[p] = best
            if best == ROOT:
                tree[p] = FREE
                release(p)
            else:
                checked[p], depth[p] = now, least + 1
        if ends[0] == ends[1]:
            return True
        p = active[ends[0] % n]
        side, bridge = tree[p], -1
        for arc in range(n_arcs if side != FREE else 0):
            q = head(p, arc)
            if tree[q] == side or room(p, arc, side) <= 0:
                continue
            if tree[q] != FREE:
                bridge = arc
                break
            tree[q], parent[q], depth[q], checked[q] = side, arc ^ 1, depth[p] + 1, checked[p]
            written[q >> PAGE_BITS] = epoch
            activate(q)
        if bridge < 0:
            queued[p] = False
            ends[0] += 1
            continue
        clock[0] += 1
        amount = room(p, bridge, side)
        for r in (np.int64(p), np.int64(head(p, bridge))):
            while parent[r] >= 0:
                amount = min(amount, room(r, parent[r], -tree[r]))
                r = head(r, parent[r])
            amount = min(amount, abs(supply[r]))
        if amount == np.inf:
            return False
        push(p, bridge, side, amount)
        for r in (np.int64(p), np.int64(head(p, bridge))):
            while parent[r] >= 0:
                arc = parent[r]
                push(r, arc, -tree[r], amount)
                if room(r, arc, -tree[r]) <= 0:
                    orphan(r)
                r = head(r, arc)
            supply[r] -= tree[r] * amount
            written[r >> PAGE_BITS] = epoch
            if supply[r] == 0:
                orphan(r)
