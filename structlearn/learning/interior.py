"""An interior-point method for the master QP, with the slacks eliminated.

It minimises `w'Qw / 2 - q'w + sum_k costs_k * slack_k`, where slack k is the largest of 0 and of
`b_i - a_i . w` over example k's planes. Each of Mehrotra's predictor-corrector steps factors one
matrix of weights by weights, however many examples and planes there are.

Every inequality has a `room` and a `price`: first the planes, then each example's `slack >= 0`,
then the non-negative weights. Rooms stay exact, and an example's prices sum to its cost, so only
the stationarity of w starts out violated.
"""

import numpy as np
from numpy.typing import NDArray

from structlearn.jit import kernel, phase
from structlearn.labels import Floats
from structlearn.simd import LANES, load, store

Indices = NDArray[np.intp]

_MAX_STEPS = 60
_ROWS_IN_CACHE = 48


@kernel
def slacks_at(w: Floats, a: Floats, b: Floats, owners: Indices, n_examples: int) -> Floats:
    """Return each example's slack as the planes see it."""
    slacks, margins = np.zeros(n_examples), a @ w
    for i in range(len(b)):
        slacks[owners[i]] = max(slacks[owners[i]], b[i] - margins[i])
    return slacks


@kernel
def solve(
    a: Floats,
    b: Floats,
    owners: Indices,
    costs: Floats,
    bounded: Indices,
    Q: Floats,
    q: Floats,
    start: Floats,
    excess: float,
    accuracy: float,
) -> tuple[Floats, Floats]:
    """Return weights within `accuracy` of the optimum, and the planes' prices.

    `excess` is a guess at how far above the optimum `start` is.
    """
    m, n, d = len(b), len(costs), len(start)
    w, room, price = _starting_point(a, b, owners, costs, bounded, Q, start, excess)
    rows = np.zeros((m + n, -(-d // LANES) * LANES))
    metric = _padded(Q, rows.shape[1])
    _factor(metric, d)
    for _ in range(_MAX_STEPS):
        pull, curved = price[:m] @ a, Q @ w
        for j in range(d):
            pull[j] += q[j] - curved[j]
        for i in range(len(bounded)):
            pull[bounded[i]] += price[m + n + i]
        gap = room @ price
        if gap + pull @ _divide(metric, pull) / 2 <= accuracy:
            break
        stiffness = price / room
        totals, means = _centre(a, owners, n, stiffness, rows)
        hessian = _padded(Q, rows.shape[1])
        _add_gram(rows, d, hessian)
        for i in range(len(bounded)):
            hessian[bounded[i], bounded[i]] += stiffness[m + n + i]
        _factor(hessian, d)
        wanted = -price
        for is_predictor in (True, False):
            d_w, d_room = _direction(a, owners, bounded, totals, means, hessian, pull, wanted)
            d_price, reach = np.empty_like(price), 0.99
            for i in range(len(room)):
                d_price[i] = wanted[i] - stiffness[i] * d_room[i]
                reach = max(reach, -d_room[i] / room[i], -d_price[i] / price[i])
            step = 0.99 / reach
            if is_predictor:
                left = gap * (1 - step) + step**2 * (d_room @ d_price)
                target = np.maximum((left / gap) ** 3 * gap, 0.3 * accuracy) / len(room)
                for i in range(len(room)):
                    wanted[i] += (target - step * d_room[i] * d_price[i]) / room[i]
        if not np.isfinite(d_room @ d_price):
            break
        for j in range(d):
            w[j] += step * d_w[j]
        for i in range(len(room)):
            room[i] += step * d_room[i]
            price[i] += step * d_price[i]
    return w, price[:m]


@kernel
def _starting_point(
    a: Floats,
    b: Floats,
    owners: Indices,
    costs: Floats,
    bounded: Indices,
    Q: Floats,
    start: Floats,
    excess: float,
) -> tuple[Floats, Floats, Floats]:
    """Step inside from `start`, until each room times its price is its part of the excess."""
    m, n = len(b), len(costs)
    room = np.empty(m + n + len(bounded))
    price, product, w = np.empty_like(room), excess / len(room), start.copy()
    for i in range(len(bounded)):
        j, slope = bounded[i], 0.0
        for plane in range(m):
            slope += abs(a[plane, j]) * costs[owners[plane]] * n / m
        w[j] = max(w[j], product / (np.sqrt(Q[j, j] * product) + 0.3 * slope))
        room[m + n + i], price[m + n + i] = w[j], product / w[j]
    slacks, margins, totals = slacks_at(w, a, b, owners, n), a @ w, np.zeros(n)
    for i in range(m + n):
        k, height = (owners[i], b[i] - margins[i]) if i < m else (i - m, 0.0)
        room[i] = max(slacks[k] - height, 0.0) + 3 * product / costs[k]
        totals[k] += 1 / room[i]
    for i in range(m + n):
        k = owners[i] if i < m else i - m
        price[i] = costs[k] / (totals[k] * room[i])
    return w, room, price


@kernel
def _centre(
    a: Floats, owners: Indices, n: int, stiffness: Floats, rows: Floats
) -> tuple[Floats, Floats]:
    """Fill `rows` with each plane less its example's mean, which is what eliminates the slacks."""
    m, d = a.shape
    totals, means = stiffness[m : m + n].copy(), np.zeros((n, d))
    for i in range(m):
        totals[owners[i]] += stiffness[i]
    for i in range(m):
        k = np.uintp(owners[i])
        share = stiffness[i] / totals[k]
        for j in range(d):
            means[k, j] += share * a[i, j]
    for i in range(m):
        k, root = np.uintp(owners[i]), np.sqrt(stiffness[i])
        for j in range(d):
            rows[i, j] = root * (a[i, j] - means[k, j])
    for example in range(n):
        root = np.sqrt(stiffness[m + example])
        for j in range(d):
            rows[np.uintp(m + example), j] = root * means[example, j]
    return totals, means


@kernel
def _direction(
    a: Floats,
    owners: Indices,
    bounded: Indices,
    totals: Floats,
    means: Floats,
    hessian: Floats,
    pull: Floats,
    wanted: Floats,
) -> tuple[Floats, Floats]:
    """Return Newton's step in w and the rooms, given the step that prices want at fixed rooms."""
    m, n = len(a), len(means)
    sums = wanted[m : m + n].copy()
    for i in range(m):
        sums[owners[i]] += wanted[i]
    force, shared = wanted[:m] @ a, sums @ means
    for j in range(len(force)):
        force[j] += pull[j] - shared[j]
    for i in range(len(bounded)):
        force[bounded[i]] += wanted[m + n + i]
    d_w, d_room = _divide(hessian, force), np.empty_like(wanted)
    along, along_mean = a @ d_w, means @ d_w
    for k in range(n):
        d_room[m + k] = sums[k] / totals[k] - along_mean[k]
    for i in range(m):
        d_room[i] = along[i] + d_room[m + owners[i]]
    for i in range(len(bounded)):
        d_room[m + n + i] = d_w[bounded[i]]
    return d_w, d_room


@kernel
def _padded(matrix: Floats, width: int) -> Floats:
    padded = np.zeros((width, width))
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            padded[i, j] = matrix[i, j]
    return padded


@phase
def _add_gram(rows: Floats, d: int, upper: Floats) -> None:
    """Add `rows' rows` to the upper triangle. numba reaches only BLAS's full product."""
    for top in range(0, len(rows), _ROWS_IN_CACHE):
        for j in range(0, d, 4):
            for column in range(j // LANES * LANES, d, LANES):
                s0, s1 = load(upper, (j, column)), load(upper, (j + 1, column))
                s2, s3 = load(upper, (j + 2, column)), load(upper, (j + 3, column))
                for i in range(top, min(top + _ROWS_IN_CACHE, len(rows))):
                    row = load(rows, (i, column))
                    s0 += row * rows[np.uintp(i), np.uintp(j)]
                    s1 += row * rows[np.uintp(i), np.uintp(j + 1)]
                    s2 += row * rows[np.uintp(i), np.uintp(j + 2)]
                    s3 += row * rows[np.uintp(i), np.uintp(j + 3)]
                store(upper, (j, column), s0)
                store(upper, (j + 1, column), s1)
                store(upper, (j + 2, column), s2)
                store(upper, (j + 3, column), s3)


@phase
def _factor(upper: Floats, d: int) -> None:
    """Cholesky's factor in place. Unlike LAPACK's, it rides over pivots that rounding has eaten."""
    for i in range(d):
        diagonal, first = upper[i, i], i // LANES * LANES
        for column in range(first, d, LANES):
            row = load(upper, (i, column))
            for k in range(i):
                row -= load(upper, (k, column)) * upper[k, i]
            store(upper, (i, column), row)
        upper[i, i] = max(upper[i, i], 1e-14 * diagonal)
        scale = 1 / np.sqrt(upper[i, i])
        for column in range(first, d, LANES):
            store(upper, (i, column), load(upper, (i, column)) * scale)


@kernel
def _divide(upper: Floats, vector: Floats) -> Floats:
    """Solve `upper' upper x = vector`."""
    d, x = len(vector), vector.copy()
    for i in range(d):
        x[i] = known = x[i] / upper[i, i]
        for j in range(np.uintp(i + 1), np.uintp(d)):
            x[j] -= upper[i, j] * known
    for i in range(d - 1, -1, -1):
        x[i] = known = x[i] / upper[i, i]
        for j in range(i):
            x[j] -= upper[j, i] * known
    return x
