"""Time the same learner with each solver of its master QP."""

import time
from functools import partial
from typing import Any
from unittest import mock

import daqp
import numpy as np
import piqp

from benchmarks.learning import generated
from benchmarks.measure import best_time
from structlearn import GridEnergy, StructuredSVM
from structlearn.labels import Floats
from structlearn.learning.master import SOLVERS, Master, Proximity, Solver, with_slacks


def solve_piqp(master: Master, near: Proximity, *_: float) -> tuple[Floats, Floats]:
    hessian, linear, constraints, lower = with_slacks(master, near)
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = 1e-6
    solver.setup(hessian.toarray("F"), linear, G=constraints.toarray("F"), h_l=lower)
    solver.solve()
    return master.clip(solver.result.x[: len(near.centre)]), solver.result.z_l[: len(master.b)]


def solve_daqp(master: Master, near: Proximity, *_: float) -> tuple[Floats, Floats]:
    """DAQP needs a definite Hessian, so the slacks get a slight one."""
    hessian, linear, constraints, lower = with_slacks(master, near)
    definite = hessian.toarray("C") + 1e-6 * np.eye(len(linear))
    upper, kinds = np.full(len(lower), 1e30), np.zeros(len(lower), np.int32)
    x, _, _, info = daqp.solve(definite, linear, constraints.toarray("C"), upper, lower, kinds)
    return master.clip(np.array(x[: len(near.centre)])), -np.array(info["lam"][: len(master.b)])


def timed(solver: Solver, times: list[float], *arguments: Any) -> tuple[Floats, Floats]:
    start = time.perf_counter()
    solution = solver(*arguments)
    times.append(time.perf_counter() - start)
    return solution


def run(seed: int) -> None:
    solvers = SOLVERS | {"piqp": solve_piqp, "daqp": solve_daqp}
    print(f"\n{'Master: ms per QP, s per fit':42}", *(f"{name:>16}" for name in solvers))
    for n_weights in (3, 100):
        case, cells = generated(n_weights, 50, 40, 0, seed), []
        for solver in solvers.values():
            times: list[float] = []
            with mock.patch.dict(SOLVERS, interior=partial(timed, solver, times)):
                svm = StructuredSVM(GridEnergy(case.features))
                seconds, _ = best_time(partial(svm.fit, case.images, case.masks), seconds=3)
            cells.append(f"{1e3 * np.median(times):8.2f}{seconds:8.3f}")
        print(f"{case.name:42}", *cells, flush=True)
