"""The master QP: the learning problem as the stored planes see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn.labels import Floats
from structlearn.learning import interior


@dataclass(frozen=True)
class Master:
    """`|w|^2 / 2 + costs . slacks`, where each plane asks `slacks[owner] >= b - a . w`."""

    a: Floats
    b: Floats
    owners: NDArray[np.intp]
    costs: Floats
    nonnegative: NDArray[np.bool_]

    def slacks(self, w: Floats) -> Floats:
        return interior.slacks_at(w, self.a, self.b, self.owners, len(self.costs))

    def value(self, w: Floats) -> float:
        return float(w @ w / 2 + self.costs @ self.slacks(w))

    def lower_bound(self, multipliers: Floats) -> float:
        """Return the dual objective, at the multipliers made feasible whatever a solver gave."""
        alpha = np.maximum(multipliers, 0)
        totals = np.bincount(self.owners, alpha, len(self.costs))
        alpha /= np.maximum(totals / self.costs, 1)[self.owners]
        w = self.clip(alpha @ self.a)
        return float(alpha @ self.b - w @ w / 2)

    def clip(self, w: Floats) -> Floats:
        return np.where(self.nonnegative & (w < 0), 0, w)


class Proximity(NamedTuple):
    """The term `(w - centre)' metric (w - centre) / 2`, added to the master's objective."""

    centre: Floats
    metric: Floats

    def quadratic(self) -> tuple[Floats, Floats]:
        """Return Q and q of `w'Qw / 2 - q'w`: this term and the regulariser together."""
        hessian = self.metric.copy()
        hessian.flat[:: len(hessian) + 1] += 1
        return hessian, self.metric @ self.centre


# (master, proximity, a guess at how far from optimal the centre is, the accuracy wanted)
# -> (weights, the planes' multipliers)
Solver = Callable[[Master, Proximity, float, float], tuple[Floats, Floats]]


def solve_interior(
    master: Master, near: Proximity, excess: float, accuracy: float
) -> tuple[Floats, Floats]:
    planes = master.a, master.b, master.owners, master.costs
    bounded = np.flatnonzero(master.nonnegative)
    return interior.solve(*planes, bounded, *near.quadratic(), near.centre, excess, accuracy)


def solve_osqp(
    master: Master, near: Proximity, excess: float, accuracy: float
) -> tuple[Floats, Floats]:
    """OSQP's tolerances are on residuals, not on the objective, so it is simply asked for a lot."""
    import osqp

    hessian, linear, constraints, lower = with_slacks(master, near)
    solver = osqp.OSQP()
    solver.setup(
        hessian, linear, constraints, lower, np.full(len(lower), np.inf),
        eps_abs=1e-8, eps_rel=1e-8, max_iter=50_000, polishing=True, verbose=False,
    )  # fmt: skip
    result = solver.solve(raise_error=False)
    return master.clip(result.x[: len(near.centre)]), -result.y[: len(master.b)]


def with_slacks(master: Master, near: Proximity) -> tuple[Any, Floats, Any, Floats]:
    """Return `P, q, A, l` of `x'Px / 2 + q'x` subject to `Ax >= l`, with x weights then slacks."""
    from scipy import sparse

    n_examples = len(master.costs)
    hessian, pull = near.quadratic()
    planes = sparse.hstack([master.a, sparse.eye(n_examples, format="csr")[master.owners]])
    bounded = np.r_[master.nonnegative, np.ones(n_examples, bool)]
    signs = sparse.eye(len(bounded), format="csr")[bounded]
    return (
        sparse.csc_matrix(sparse.block_diag([hessian, sparse.csc_matrix((n_examples,) * 2)])),
        np.r_[-pull, master.costs],
        sparse.csc_matrix(sparse.vstack([planes, signs])),
        np.r_[master.b, np.zeros(signs.shape[0])],
    )


SOLVERS: dict[str, Solver] = {"interior": solve_interior, "osqp": solve_osqp}
