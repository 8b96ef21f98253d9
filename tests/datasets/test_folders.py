import numpy as np
import pytest

from structlearn import InputError
from structlearn.datasets import load_folders
from tests.folders import save, write_data_set


def test_files_are_paired_by_stem_and_litter_is_skipped(tmp_path):
    images, masks, strokes = write_data_set(tmp_path, 3)
    (tmp_path / "masks/1.png").rename(tmp_path / "masks/1_mask.PNG")
    (tmp_path / "strokes/2.png").rename(tmp_path / "strokes/2-anno.png")
    for litter in ("._0.png", "Thumbs.db", "notes.txt"):
        (tmp_path / "images" / litter).write_text("litter")
    data = load_folders(tmp_path / "images", tmp_path / "masks", tmp_path / "strokes")
    for found, written in zip(data, (images, masks, strokes), strict=False):
        np.testing.assert_array_equal(found, written)


def test_every_unpaired_image_is_named_at_once(tmp_path):
    _, masks, _ = write_data_set(tmp_path, 3)
    (tmp_path / "masks/0.png").unlink()
    save(tmp_path / "masks/2_gt.png", masks[2])
    with pytest.raises(InputError, match=r"no mask for 0.png; 2.png matches 2.png and 2_gt.png"):
        load_folders(tmp_path / "images", tmp_path / "masks")


def test_an_image_is_not_its_own_mask(tmp_path):
    write_data_set(tmp_path, 1)
    with pytest.raises(InputError, match="no mask for 0"):
        load_folders(tmp_path / "images", tmp_path / "images")


def test_missing_and_empty_folders(tmp_path):
    with pytest.raises(InputError, match="absent: no such folder"):
        load_folders(tmp_path / "absent", tmp_path)
    with pytest.raises(InputError, match="holds no pictures"):
        load_folders(tmp_path, tmp_path)
