"""Generated images, and folders of images with their masks and strokes."""

from structlearn.datasets.folders import Dataset, load_folders
from structlearn.datasets.synthetic import make_gp_images

__all__ = ["Dataset", "load_folders", "make_gp_images"]
