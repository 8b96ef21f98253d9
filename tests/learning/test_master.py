import cvxpy as cp
import numpy as np
import pytest

from structlearn.learning.master import SOLVERS, Master, Proximity


def random_master(rng, n_weights):
    n_examples, n_planes = 7, 60
    a = rng.normal(size=(n_planes, n_weights)) * rng.choice([0.1, 1, 10], n_weights)
    owners = rng.integers(n_examples - 1, size=n_planes)  # the last example has no plane
    costs, nonnegative = rng.random(n_examples) * 5 + 0.1, rng.random(n_weights) < 0.4
    return Master(a, rng.random(n_planes) * 10, owners, costs, nonnegative)


def cvxpy_optimum(master, near):
    w, slacks = cp.Variable(len(near.centre)), cp.Variable(len(master.costs), nonneg=True)
    goal = cp.sum_squares(w) / 2 + master.costs @ slacks
    goal += cp.quad_form(w - near.centre, cp.psd_wrap(near.metric)) / 2
    rules = [
        slacks[master.owners] >= master.b - master.a @ w,
        cp.multiply(master.nonnegative, w) >= 0,
    ]
    return cp.Problem(cp.Minimize(goal), rules).solve(solver=cp.CLARABEL)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_weights", [1, 3, 16, 17, 50])
@pytest.mark.parametrize("stiffness", [0, 1])
def test_solvers_match_cvxpy(solver, n_weights, stiffness):
    rng = np.random.default_rng(n_weights)
    master, root = random_master(rng, n_weights), rng.normal(size=(3, n_weights))
    near = Proximity(rng.random(n_weights), stiffness * root.T @ root)
    w, multipliers = SOLVERS[solver](master, near, 10.0, 1e-6)
    best, away = cvxpy_optimum(master, near), w - near.centre
    assert master.value(w) + away @ near.metric @ away / 2 == pytest.approx(best, abs=1e-5)
    assert (w[master.nonnegative] >= 0).all()
    if not stiffness:
        assert master.lower_bound(multipliers) == pytest.approx(best, abs=1e-5)


def test_any_multipliers_give_a_true_lower_bound():
    rng = np.random.default_rng(0)
    master, near = random_master(rng, 3), Proximity(np.zeros(3), np.zeros((3, 3)))
    best, (_, optimal) = cvxpy_optimum(master, near), SOLVERS["interior"](master, near, 10.0, 1e-9)
    for wrong in (1.5 * optimal, optimal - 0.01, *rng.normal(size=(20, 60))):
        assert master.lower_bound(wrong) <= best + 1e-6
