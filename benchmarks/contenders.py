"""Solve one stored learning task with one solver, and print its time, memory and weights as JSON.

    python -m benchmarks.contenders NAME TASK.npz SECONDS SETTING

Each solver gets a process of its own, in an interpreter that has it. pystruct's is Python 3.6.
"""

import json
import runpy
import signal
import sys
from functools import partial
from typing import Any, List, Tuple

import maxflow
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_time, megabytes

Array = np.ndarray
TOL = 1e-3


class Task:
    """Features on 4 neighbours, the round that clamps each pixel, and each round's optimum."""

    def __init__(self, path: str) -> None:
        with np.load(path) as file:
            self.unary, self.edge = list(file["unary"]), list(file["edge"])
            self.truth, self.rounds = file["truth"], file["rounds"]
            self.p, self.q, self.C = file["p"], file["q"], float(file["C"])
            self.optima = file["optima"]
        self.n_free, self.n_edge = self.unary[0].shape[-1], self.edge[0].shape[-1]
        self._edges_by_image = {x.ctypes.data: edge for x, edge in zip(self.unary, self.edge)}

    def edges_of(self, image: Array, p: Any, q: Any) -> Array:
        return self._edges_by_image[image.ctypes.data]

    def clamped(self, round_: int) -> Array:
        return ((self.rounds >= 0) & (self.rounds <= round_)).reshape(len(self.rounds), -1)

    def joint_feature(self, k: int, labels: Array) -> Array:
        """The peers maximise a score, so this is the negative of the energy's."""
        pixels = labels @ self.unary[k].reshape(len(labels), -1)
        return np.concatenate([pixels, -((labels[self.p] != labels[self.q]) @ self.edge[k])])

    def loss(self, k: int, labels: Array) -> int:
        return int(np.count_nonzero(labels != self.truth[k].ravel()))

    def most_violated(self, k: int, w: Array, clamped: Array) -> Array:
        capacities = self.edge[k] @ np.maximum(w[self.n_free :], 0)
        direction = np.where(self.truth[k].ravel(), 1.0, -1.0)
        score = self.unary[k].reshape(len(direction), -1) @ w[: self.n_free] - direction
        score[clamped] = 1e9 * direction[clamped]
        graph = maxflow.GraphFloat(len(score), len(capacities))
        nodes = graph.add_nodes(len(score))
        graph.add_edges(self.p, self.q, capacities, capacities)
        graph.add_grid_tedges(nodes, 0, score)
        graph.maxflow()
        return graph.get_grid_segments(nodes)

    def objective(self, w: Array, round_: int) -> float:
        slacks = []
        for k, clamped in enumerate(self.clamped(round_)):
            worst, truth = self.most_violated(k, w, clamped), self.truth[k].ravel()
            margin = w @ (self.joint_feature(k, truth) - self.joint_feature(k, worst))
            slacks.append(self.loss(k, worst) - margin)
        return float(w @ w / 2 + self.C * np.mean(slacks))


def structlearn(task: Task, master: str = "interior") -> List[Array]:
    """The only solver here that also plays the robot; the others are handed its strokes."""
    return list(fit_structlearn(task, len(task.optima) - 1, master=master).coef_path_)


def fit_structlearn(task: Task, n_strokes: int, **options: Any) -> Any:
    from structlearn import DynamicSVM, GridEnergy
    from structlearn.features import pairwise, unary

    energy = GridEnergy([unary(np.asarray), pairwise(task.edges_of)])
    options.update(robot="random", n_strokes=n_strokes, history="last", random_state=0, tol=TOL)
    strokes = np.where(task.rounds == 0, task.truth, np.int8(-1))
    return DynamicSVM(energy, task.C, **options).fit(task.unary, task.truth, strokes)


def reference(task: Task, file: str) -> List[Array]:
    """An n-slack loop on PyMaxflow and PIQP, with damped steps and repaired planes."""
    solver_class = runpy.run_path(file)["Reference"]
    solver_class.solve.__globals__.update(C=task.C, TOL=TOL)
    solver, path = solver_class(task.unary, task.truth, np.asarray, task.edges_of), []
    for round_ in range(len(task.optima)):
        solver.solve(task.clamped(round_))
        path.append(solver.w)
    return path


def dlib(task: Task, cache_size: str) -> List[Array]:
    """It makes all weights non-negative or none, so a free one is the difference of two."""
    from dlib import solve_structural_svm_problem, vector

    def doubled(k: int, labels: Array) -> Any:
        features = task.joint_feature(k, labels)
        return vector(np.concatenate([features, -features[: task.n_free]]))

    def merged(solution: Any) -> Array:
        w = np.array(solution)
        w[: task.n_free] -= w[task.n_free + task.n_edge :]
        return w[: task.n_free + task.n_edge]

    class Problem:
        C, num_samples, num_dimensions = task.C, len(task.truth), 2 * task.n_free + task.n_edge
        learns_nonnegative_weights, max_cache_size = True, int(cache_size)

        def __init__(self, round_: int) -> None:
            self.clamped, self.epsilon = task.clamped(round_), TOL * task.optima[round_] / task.C

        def get_truth_joint_feature_vector(self, k: int) -> Any:
            return doubled(k, task.truth[k].ravel())

        def separation_oracle(self, k: int, solution: Any) -> Tuple[float, Any]:
            labels = task.most_violated(k, merged(solution), self.clamped[k])
            return task.loss(k, labels), doubled(k, labels)

    return [merged(solve_structural_svm_problem(Problem(r))) for r in range(len(task.optima))]


def pystruct(task: Task, inactive_window: str) -> List[Array]:
    """Its n-slack learner, stopped at the same gap, and restarted from repaired planes.

    Its own non-negativity option misses the optimum. Instead, each edge weight has an example of
    its own whose plane is violated only by a negative value.
    """
    from pystruct.learners import NSlackSSVM
    from pystruct.models import StructuredModel

    n_images, n_weights = len(task.truth), task.n_free + task.n_edge
    steepness = max(edge.sum(axis=0).max() for edge in task.edge)
    examples = list(range(n_images + task.n_edge))
    truths = [truth.ravel() for truth in task.truth] + [np.ones(1, bool)] * task.n_edge
    truth_features = [task.joint_feature(k, truths[k]) for k in range(n_images)]

    class Model(StructuredModel):
        size_joint_feature, inference_calls = n_weights, 0

        def __init__(self) -> None:
            self.clamped, self.risk = task.clamped(0), 0.0

        def joint_feature(self, k: int, labels: Array) -> Array:
            if k >= n_images:
                return steepness * labels[0] * np.eye(n_weights)[task.n_free + k - n_images]
            return truth_features[k] if labels is truths[k] else task.joint_feature(k, labels)

        def loss(self, truth: Array, labels: Array) -> float:
            return np.count_nonzero(truth != labels) * (1 if len(truth) > 1 else 1e-4)

        def loss_augmented_inference(self, k: int, truth: Array, w: Array, relaxed: bool) -> Array:
            return task.most_violated(k, w, self.clamped[k]) if k < n_images else ~truth

    class Learner(NSlackSSVM):
        def _solve_n_slack_qp(self, constraints: list, n_samples: int) -> float:
            self.planes = constraints
            return super()._solve_n_slack_qp(constraints, n_samples)

    def stop_at_gap(learner: Learner, iteration: int) -> None:
        upper, lower = learner.primal_objective_curve_[-1], learner.objective_curve_[-1]
        if abs(upper - lower) <= TOL * upper or iteration == "final":
            raise StopIteration

    model, path, planes = Model(), [], None
    options = {"tol": -np.inf, "batch_size": -1, "max_iter": 10**4, "check_constraints": False}
    learner = Learner(
        model, C=task.C / n_images, inactive_window=int(inactive_window), logger=stop_at_gap,
        **options,
    )  # fmt: skip
    for round_ in range(len(task.optima)):
        model.clamped = task.clamped(round_)
        for k, own in enumerate(planes[:n_images] if planes else []):
            for plane in own:
                labels = np.where(model.clamped[k], truths[k], plane[0])
                if (labels != plane[0]).any():
                    difference = truth_features[k] - task.joint_feature(k, labels)
                    plane[:] = labels, difference, task.loss(k, labels)
        try:
            learner.fit(examples, truths, constraints=planes, initialize=False)
        except StopIteration:
            planes = learner.planes
        path.append(np.r_[learner.w[: task.n_free], learner.w[task.n_free :].clip(0)])
    return path


def main(name: str, task_file: str, limit: str, *setting: str) -> None:
    task, solve = Task(task_file), globals()[name]
    with threadpool_limits(1):
        warm_up = Task(task_file.replace(".npz", ".tiny.npz"))
        solve(warm_up, *setting)
        before = megabytes("VmRSS")
        signal.alarm(int(limit))  # which ends the process
        seconds, path = best_time(partial(solve, task, *setting), seconds=2)
        signal.alarm(0)
        memory = megabytes("VmHWM") - before
        checked = sorted({0, len(path) // 2, len(path) - 1})
        excess = max(task.objective(path[r], r) / task.optima[r] - 1 for r in checked)
    print(json.dumps({"seconds": seconds, "megabytes": memory, "excess": excess}))


if __name__ == "__main__":
    main(*sys.argv[1:])
