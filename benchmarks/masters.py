"""Time solvers of the master QP on the very problems that one fit poses."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any
from unittest import mock

import daqp
import numpy as np
import piqp
from threadpoolctl import threadpool_limits

from benchmarks.learning import generated
from benchmarks.measure import best_time
from structlearn import GridEnergy, StructuredSVM
from structlearn.learning.master import SOLVERS, Master, Proximity, solve_interior, with_slacks


def calls(master: Master, near: Proximity, *accuracies: float) -> dict[str, Callable[[], Any]]:
    """Return a call of each solver. PIQP's and DAQP's matrices are built beforehand."""
    hessian, linear, constraints, lower = with_slacks(master, near)
    dense = hessian.toarray("F"), linear, None, None, constraints.toarray("F"), lower
    # DAQP needs a definite Hessian, so the slacks get a slight one.
    definite = hessian.toarray("C") + 1e-6 * np.eye(len(linear))
    upper, kinds = np.full(len(lower), 1e30), np.zeros(len(lower), np.int32)

    def solve_piqp() -> None:
        solver = piqp.DenseSolver()
        solver.settings.eps_abs = solver.settings.eps_rel = 1e-5
        solver.setup(*dense)
        solver.solve()

    return {
        **{name: partial(solve, master, near, *accuracies) for name, solve in SOLVERS.items()},
        "piqp": solve_piqp,
        "daqp": partial(
            daqp.solve, definite, linear, constraints.toarray("C"), upper, lower, kinds
        ),
    }


def run(seed: int) -> None:
    names = [*SOLVERS, "piqp", "daqp"]
    print(f"\n{'Master QP, median ms':42}", *(f"{name:>10}" for name in names))
    for n_weights in (3, 100):
        case, recorder = generated(n_weights, 50, 40, 0, seed), mock.Mock(wraps=solve_interior)
        with mock.patch.dict(SOLVERS, interior=recorder):
            StructuredSVM(GridEnergy(case.features)).fit(case.images, case.masks)
        problems = [calls(*call.args) for call in recorder.call_args_list]
        with threadpool_limits(1):
            times = [median(best_time(own[name], 0.02)[0] for own in problems) for name in names]
        print(f"{case.name:42}", *(f"{1e3 * seconds:10.2f}" for seconds in times), flush=True)
