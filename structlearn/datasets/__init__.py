"""Generated images, and folders of images with their masks and strokes."""

from structlearn.datasets.synthetic import make_gp_images

__all__ = ["make_gp_images"]
