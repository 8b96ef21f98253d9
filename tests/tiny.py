"""Images so small that every labelling can be written out, and answers found that way."""

import itertools

import cvxpy as cp
import numpy as np

from structlearn.features import pairwise, unary


@unary
def evidence(image):
    return image - 0.5


@pairwise
def similarity(image, p, q):
    return np.column_stack([np.ones(len(p[0])), np.exp(-4 * ((image[p] - image[q]) ** 2).sum(-1))])


FEATURES = [evidence, similarity]
IS_EDGE = np.array([False, False, True, True])


def make_examples(seed, shapes=((3, 3), (2, 4), (3, 3), (1, 5)), noise=0.35):
    """Return two-channel images and blocky masks."""
    rng = np.random.default_rng(seed)
    images, masks = [], []
    for shape in shapes:
        rows, columns = np.indices(shape) - rng.random((2, 1, 1)) * np.reshape(shape, (2, 1, 1))
        mask = rng.normal() * rows + rng.normal() * columns > 0
        images.append(
            0.5 + (mask[..., None] - 0.5) * [0.5, -0.2] + rng.normal(0, noise, (*shape, 2))
        )
        masks.append(mask)
    return images, masks


def random_strokes(masks, seed, share=0.25):
    rng = np.random.default_rng(seed)
    return [np.where(rng.random(mask.shape) < share, mask, -1) for mask in masks]


def all_labellings(shape, strokes=None, n_labels=2):
    labellings = np.array(list(itertools.product(range(n_labels), repeat=int(np.prod(shape)))))
    labellings = labellings.reshape(-1, *shape)
    if strokes is None:
        return labellings
    agrees = (labellings == strokes) | (strokes < 0)
    return labellings[agrees.reshape(len(agrees), -1).all(axis=1)]


def joint_features(image, labellings, connectivity=4, extra=None):
    """The energy's definition for FEATURES, pixel by pixel. `extra` is a last pixel feature."""
    labellings = np.asarray(labellings, int)
    height, width = image.shape[:2]
    result = np.zeros((len(labellings), 4))
    result[:, :2] = -np.einsum("nij,ijc->nc", labellings, image - 0.5)
    for i, j in np.ndindex(height, width):
        for di, dj in [(0, 1), (1, 0), (1, 1), (1, -1)][: connectivity // 2]:
            if i + di < height and 0 <= j + dj < width:
                step = ((image[i, j] - image[i + di, j + dj]) ** 2).sum()
                cost = np.array([1, np.exp(-4 * step)]) / np.hypot(di, dj)
                result[:, 2:] += np.outer(
                    labellings[:, i, j] != labellings[:, i + di, j + dj], cost
                )
    if extra is None:
        return result
    return np.column_stack([result, -np.einsum("nij,ij->n", labellings, extra)])


def constraints(image, mask, strokes=None, loss_weights=1.0, **options):
    """Return every plane `slack >= loss - w . a` of one example, as `a` and `loss`."""
    labellings = all_labellings(mask.shape, strokes)
    a = joint_features(image, labellings, **options) - joint_features(image, [mask], **options)
    return a, ((labellings != mask) * loss_weights).sum(axis=(1, 2))


def objective(w, planes, C, scale=1.0, weights=None):
    slacks = [max((loss - a @ w).max(), 0) for a, loss in planes]
    return np.sum((scale * w) ** 2) / 2 + C * np.average(slacks, weights=weights)


def optimum(planes, C, nonnegative=IS_EDGE, scale=1.0, weights=None):
    """Return cvxpy's weights and objective."""
    w, slacks = cp.Variable(len(nonnegative)), cp.Variable(len(planes), nonneg=True)
    shares = np.ones(len(planes)) if weights is None else np.asarray(weights, float)
    rules = [slacks[k] >= loss - a @ w for k, (a, loss) in enumerate(planes)]
    rules += [w[j] >= 0 for j in np.flatnonzero(nonnegative)]
    goal = cp.sum_squares(cp.multiply(scale, w)) / 2 + C * shares @ slacks / shares.sum()
    value = cp.Problem(cp.Minimize(goal), rules).solve(solver=cp.CLARABEL)
    return w.value, value
