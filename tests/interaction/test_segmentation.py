import numpy as np
import pytest

from structlearn import GridEnergy, InputError, System
from structlearn.features import unary
from tests import tiny

(IMAGE,), _ = tiny.make_examples(0, [(12, 14)])


@unary(state=True)
def memory(image, state):
    """Depends on every earlier edit, and on their order."""
    new = (state.new_strokes == 1) * 1.0 - (state.new_strokes == 0)
    state.cache["trail"] = np.roll(state.cache.get("trail", 0 * new), 1, axis=0) + new
    return state.cache["trail"] + 0.2 * state.last_mask


PLAIN = System(GridEnergy(tiny.FEATURES), np.array([1, -0.5, 0.1, 0.3]))
STATEFUL = System(GridEnergy([*tiny.FEATURES, memory]), np.array([1, -0.5, 0.1, 0.3, 2]))


def apply(segmentation, edit):
    (segmentation.erase if edit.dtype == bool else segmentation.add)(edit)


@pytest.mark.parametrize("system", [PLAIN, STATEFUL])
@pytest.mark.parametrize("seed", range(6))
def test_any_edits_undos_and_redos_equal_a_replay_of_what_stands(system, seed):
    rng, shape = np.random.default_rng(seed), IMAGE.shape[:2]
    segmentation, done, undone = system.start(IMAGE), [], []
    for action in rng.choice(["add", "add", "erase", "undo", "undo", "redo"], 40):
        if action in ("undo", "redo"):
            source, target = (done, undone) if action == "undo" else (undone, done)
            assert getattr(segmentation, action)() == bool(source)
            target += [source.pop()] if source else []
        else:
            where = rng.random(shape) < (0.1 if action == "add" else 0.5)
            done.append(where if action == "erase" else np.where(where, rng.integers(2), -1))
            apply(segmentation, done[-1])
            undone = []
        if rng.random() < 0.5:
            replay = system.start(IMAGE)
            for edit in done:
                apply(replay, edit)
            np.testing.assert_array_equal(segmentation.strokes, replay.strokes)
            np.testing.assert_array_equal(segmentation.mask, replay.mask)
            marked = segmentation.strokes >= 0
            np.testing.assert_array_equal(segmentation.mask[marked], segmentation.strokes[marked])
            if system is PLAIN:
                fresh = system.start(IMAGE, segmentation.strokes)
                np.testing.assert_array_equal(segmentation.mask, fresh.mask)


def test_later_strokes_win_and_arrays_are_not_shared():
    strokes = np.full(IMAGE.shape[:2], -1, np.int8)
    strokes[0] = 1
    segmentation = PLAIN.start(IMAGE, strokes)
    strokes[0], strokes[0, :3] = -1, 0
    segmentation.add(strokes)
    strokes[:] = 0
    assert segmentation.mask[0].tolist() == [False] * 3 + [True] * 11
    with pytest.raises(ValueError, match="read-only"):
        segmentation.strokes[0] = 0


def test_a_refused_edit_changes_nothing():
    @unary(state=True)
    def fragile(image, state):
        return np.where(state.strokes == 0, np.nan, image[..., 0] - 0.5)

    segmentation = System(GridEnergy([fragile]), np.ones(1)).start(IMAGE)
    before, zeros = segmentation.mask, np.zeros(IMAGE.shape[:2], int)
    for edit, argument in [("add", zeros), ("add", zeros > 0), ("erase", zeros)]:
        with pytest.raises(InputError):
            getattr(segmentation, edit)(argument)
    assert not segmentation.undo()
    segmentation.add(zeros - 1)
    np.testing.assert_array_equal(segmentation.mask, before)
