import numpy as np
import pytest
from PIL import Image

from structlearn import InputError
from structlearn.io import read_image, read_masks, read_strokes, replacing, write_mask
from tests.folders import as_layer, save

RNG = np.random.default_rng(0)
COLOUR = RNG.integers(256, size=(5, 7, 3), dtype=np.uint8)
MASK = RNG.random((5, 7)) < 0.5
STROKES = RNG.integers(-1, 2, size=(5, 7))


def with_palette(path, indices, colours):
    picture = Image.fromarray(np.asarray(indices, np.uint8))
    picture.putpalette(np.ravel(colours).tolist())
    picture.save(path)
    return path


@pytest.mark.parametrize("name", ["a.png", "b c.BMP", "фото.tif"])
def test_colour_is_read_as_saved(tmp_path, name):
    np.testing.assert_array_equal(read_image(save(tmp_path / name, COLOUR)), COLOUR, strict=True)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
def test_grey_is_grey_however_it_is_saved(tmp_path, mode):
    Image.fromarray(COLOUR[..., 0]).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), COLOUR[..., 0], strict=True)


def test_sixteen_bits_are_kept(tmp_path):
    wide = RNG.integers(4096, size=(5, 7), dtype=np.uint16)
    Image.fromarray(wide).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), wide)


def test_a_photo_is_turned_as_viewers_show_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(tmp_path / "a.png", np.rot90(COLOUR), exif=exif)
    np.testing.assert_array_equal(read_image(path), COLOUR)


def test_unreadable_pictures_are_named(tmp_path):
    whole = save(tmp_path / "whole.png", RNG.integers(256, size=(50, 50))).read_bytes()
    (tmp_path / "half.png").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.png").write_text("no picture")
    save(tmp_path / "stack.tif", COLOUR, save_all=True, append_images=[Image.new("RGB", (7, 5))])
    for name in ("half.png", "text.png", "stack.tif", "absent.png"):
        with pytest.raises(InputError, match=f"{name}: cannot be read"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "I;16"])
def test_masks_in_any_mode(tmp_path, mode):
    Image.fromarray(255 * MASK.astype(np.uint8)).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_masks([tmp_path / "a.png"])[0], MASK)


def test_the_codes_of_masks(tmp_path):
    unlabelled = save(tmp_path / "a.png", np.array([0, 255, 128])[STROKES])
    np.testing.assert_array_equal(read_masks([unlabelled])[0], STROKES)
    ones = save(tmp_path / "b.png", MASK)
    palette = with_palette(tmp_path / "c.png", MASK, [(0, 0, 0), (128, 0, 0)])
    np.testing.assert_array_equal(read_masks([ones, palette]), [MASK, MASK])
    with pytest.raises(InputError, match=r"b\.png: its values \[0, 1\] are not those"):
        read_masks([unlabelled, ones])


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (COLOUR[..., 0], "it holds the values"),
        (COLOUR, "it is in colour"),
        (as_layer(STROKES), "it has transparent pixels"),
        (np.zeros((3, 3)), "neither this mask nor any beside it has an object"),
    ],
)
def test_ambiguous_masks_are_refused(tmp_path, pixels, message):
    with pytest.raises(InputError, match=rf"a\.png: {message}"):
        read_masks([save(tmp_path / "a.png", pixels)])


def test_each_kind_of_stroke_file(tmp_path):
    gulshan = [(0, 0, 0), (255, 255, 207), (219, 0, 0)]
    paths = [
        save(tmp_path / "layer.png", as_layer(STROKES)),
        save(tmp_path / "grey.png", np.array([(0, 255), (255, 255), (0, 0)])[STROKES]),
        save(tmp_path / "trimap.png", np.array([0, 255, 128])[STROKES]),
        with_palette(tmp_path / "anno.png", np.array([2, 1, 0])[STROKES], gulshan),
    ]
    for path in paths:
        np.testing.assert_array_equal(read_strokes(path), STROKES, err_msg=path.name)


@pytest.mark.parametrize("pixels", [255 * MASK, MASK[..., None] * [0, 0, 255]])
def test_the_object_colour_is_never_guessed(tmp_path, pixels):
    with pytest.raises(InputError, match=r"a\.png: its colours #000000, #\w+ do not say"):
        read_strokes(save(tmp_path / "a.png", pixels))


def test_a_written_mask_is_0_and_255(tmp_path):
    write_mask(tmp_path / "a.png", MASK)
    with Image.open(tmp_path / "a.png") as picture:
        np.testing.assert_array_equal(picture, 255 * MASK)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def interrupted(path):
        with replacing(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted(tmp_path / "a")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_faint_and_soft_strokes_end_at_half_their_strength(tmp_path):
    layer = as_layer(np.array([[1, 1, 1, -1, 0, 0, 0]]))
    layer[..., 3] = [20, 60, 100, 0, 255, 130, 100]
    assert read_strokes(save(tmp_path / "a.png", layer)).tolist() == [[-1, 1, 1, -1, 0, 0, -1]]
