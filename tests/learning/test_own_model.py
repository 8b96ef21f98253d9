"""A model that is no grid, written against the protocol alone."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from structlearn import DynamicSVM, Energy, InputError, Problem, StructuredSVM
from tests import tiny

LABELS, INPUTS = 3, 2
FREE = np.zeros(LABELS * (INPUTS + LABELS), bool)


class ChainProblem(Problem):
    def __init__(self, x):
        super().__init__(shape=(len(x),), n_labels=LABELS)
        self.x = x

    def joint_feature(self, labels):
        one_hot = np.eye(LABELS)[labels]
        return np.r_[(self.x.T @ one_hot).ravel(), (one_hot[:-1].T @ one_hot[1:]).ravel()]

    def minimise(self, w, loss=None, gap=0.0):
        emission, transition = np.split(w.reshape(-1, LABELS), [INPUTS])
        costs = self.x @ emission - (loss.table(LABELS) if loss else 0)
        clamps = self.clamps[:, None]
        costs[(clamps >= 0) & (clamps != np.arange(LABELS))] = np.inf
        for i in range(1, len(costs)):
            costs[i] += (costs[i - 1][:, None] + transition).min(axis=0)
        labels = [costs[-1].argmin()]
        for row in costs[-2::-1]:
            labels.append((row + transition[:, labels[-1]]).argmin())
        return np.array(labels[::-1]), costs[-1].min()


class Chain(Energy):
    def bind(self, x):
        return ChainProblem(x)


def make_words(seed):
    rng = np.random.default_rng(seed)
    words = [np.cumsum(rng.random(n) < 0.7) % LABELS for n in (4, 5, 3, 5, 1, 4)]
    return [
        np.c_[np.cos(2 * y), np.sin(2 * y)] + rng.normal(0, 0.8, (len(y), 2)) for y in words
    ], words


def all_planes(X, words, strokes):
    planes = []
    for x, word, marks in zip(X, words, strokes, strict=True):
        psi, options = ChainProblem(x).joint_feature, tiny.all_labellings(word.shape, marks, LABELS)
        planes.append(
            (np.array([psi(y) - psi(word) for y in options]), (options != word).sum(axis=1))
        )
    return planes


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("master", ["interior", "osqp"])
def test_a_chain_trains_statically(seed, master):
    X, words = make_words(seed)
    svm = StructuredSVM(Chain(), C=5, tol=1e-6, master=master).fit(X, words)
    w, best = tiny.optimum(all_planes(X, words, [None] * len(X)), 5, FREE)
    assert svm.objective_ == pytest.approx(best, rel=2e-6)
    np.testing.assert_allclose(svm.coef_, w, atol=1e-2)


def test_a_chain_trains_dynamically():
    X, words = make_words(0)
    options = {"robot": "random", "brush_radius": 0, "n_strokes": 3, "history": "last"}
    svm = DynamicSVM(Chain(), C=5, tol=1e-6, random_state=0, **options).fit(X, words)
    strokes = [np.where(r >= 0, y, -1) for r, y in zip(svm.stroke_rounds_, words, strict=True)]
    _, best = tiny.optimum(all_planes(X, words, strokes), 5, FREE)
    assert svm.objective_ == pytest.approx(best, rel=2e-6)


def test_declared_weights_stay_non_negative():
    class Positive(Chain):
        nonnegative = range(LABELS * INPUTS, len(FREE))

    X, words = make_words(1)
    svm = StructuredSVM(Positive(), C=5, tol=1e-6).fit(X, words)
    signs = np.arange(len(FREE)) >= LABELS * INPUTS
    _, best = tiny.optimum(all_planes(X, words, [None] * len(X)), 5, signs)
    assert svm.objective_ == pytest.approx(best, rel=2e-6)
    assert (svm.coef_[signs] >= 0).all()


def with_bound(change):
    class Changed(ChainProblem):
        def minimise(self, w, loss=None, gap=0.0):
            labels, bound = super().minimise(w, loss)
            return labels, change(bound)

    return type("Changed", (Energy,), {"bind": lambda self, x: Changed(x)})()


def test_inference_without_a_bound_certifies_nothing():
    with pytest.warns(ConvergenceWarning, match="not certified"):
        svm = StructuredSVM(with_bound(lambda bound: -np.inf), C=5).fit(*make_words(0))
    assert not svm.certified_
    exact = StructuredSVM(Chain(), C=5).fit(*make_words(0))
    assert svm.objective_ == pytest.approx(exact.objective_, rel=2e-3)


def test_a_loose_bound_is_not_taken_for_a_tight_one():
    with pytest.warns(ConvergenceWarning, match="above tol"):
        svm = StructuredSVM(with_bound(lambda bound: bound - 1), C=5, max_iter=60).fit(
            *make_words(0)
        )
    assert svm.objective_ - svm.lower_bound_ >= 5 * (1 - 1e-6)


def test_mistakes_in_a_model_are_named(tmp_path):
    with pytest.raises(InputError, match=r"example 0: .* not a number"):
        StructuredSVM(with_bound(lambda bound: np.nan)).fit(*make_words(0))
    with pytest.raises(InputError, match="pickle a Chain"):
        StructuredSVM(Chain()).fit(*make_words(0)).save(tmp_path / "chain.json")
