import numpy as np

from structlearn import Energy, Problem, StructuredSVM

N_LABELS = 3


class Sequence(Problem):
    def __init__(self, x):
        super().__init__(shape=(len(x),), n_labels=N_LABELS)
        self.x = x

    def joint_feature(self, labels):
        one_hot = np.eye(N_LABELS)[labels]
        return np.vstack([one_hot[:-1].T @ one_hot[1:], self.x.T @ one_hot]).ravel()

    def minimise(self, w, loss=None, gap=0.0):
        transition, emission = np.split(w.reshape(-1, N_LABELS), [N_LABELS])
        costs = self.x @ emission - (loss.table(N_LABELS) if loss else 0)
        clamps = self.clamps[:, None]
        costs[(clamps >= 0) & (clamps != np.arange(N_LABELS))] = np.inf
        for i in range(1, len(costs)):
            costs[i] += (costs[i - 1][:, None] + transition).min(axis=0)
        labels = [costs[-1].argmin()]
        for row in costs[-2::-1]:
            labels.append((row + transition[:, labels[-1]]).argmin())
        return np.array(labels[::-1]), costs[-1].min()


class Chain(Energy):
    def bind(self, x):
        return Sequence(x)


rng = np.random.default_rng(0)
words = [(np.arange(8) + rng.integers(3)) % N_LABELS for _ in range(40)]
inputs = [np.eye(N_LABELS)[word] + rng.normal(0, 0.8, (8, N_LABELS)) for word in words]
svm = StructuredSVM(Chain(), C=10).fit(inputs[:20], words[:20])
print(svm.score(inputs[20:], words[20:]))
