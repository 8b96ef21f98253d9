"""Image, mask and stroke files."""

from structlearn.io.images import read_image
from structlearn.io.labels import read_masks, read_strokes, write_mask
from structlearn.io.output import check_writable, replacing

__all__ = ["check_writable", "read_image", "read_masks", "read_strokes", "replacing", "write_mask"]
