"""Choosing C by cross-validation."""

from collections.abc import Callable, Sequence

import numpy as np

from structlearn import progress
from structlearn.energies import WeightSpace
from structlearn.errors import InputError
from structlearn.labels import Floats
from structlearn.learning.examples import Example

_FOLDS = 3
# In units of the C at which the regulariser and the risk are about as large as each other.
_CANDIDATES = 10.0 ** np.arange(1, 6)

HeldOutLoss = Callable[[list[Example], list[Example], float], Floats]


def cross_validate_C(
    examples: Sequence[Example], space: WeightSpace, held_out_loss: HeldOutLoss
) -> tuple[float, dict[float, float]]:
    """Return the C of least held-out loss, and the mean loss at each C that was tried."""
    if len(examples) < 2:
        raise InputError("C='auto' needs at least two examples; give C as a number")
    n_folds, losses = min(_FOLDS, len(examples)), {}
    candidates = _unit(examples, space) * _CANDIDATES
    with progress.task("Choosing C") as report:
        for index, C in enumerate(candidates.tolist()):
            total = 0.0
            for fold in range(n_folds):
                report((index + fold / n_folds) / len(candidates), f"C = {C:g}, fold {fold + 1}")
                train = [example for k, example in enumerate(examples) if k % n_folds != fold]
                total += held_out_loss(train, list(examples[fold::n_folds]), C).sum()
            losses[C] = float(total / sum(example.weight for example in examples))
    return min(losses, key=losses.__getitem__), losses


def _unit(examples: Sequence[Example], space: WeightSpace) -> float:
    """Return a power of ten that follows the examples' size, their loss and the features' units."""
    size = np.mean([example.target.size for example in examples])
    margin = np.mean([example.loss.most for example in examples]) / size or 1
    squares = np.zeros(0) if space.gram is None else space.gram.diagonal() / space.scale**2
    typical = np.median(squares[squares > 0]) if squares.any() else size
    return float(10 ** np.round(np.log10(margin / typical)))
