"""A file for `structlearn train --features`."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from structlearn.features import FEATURE_SETS, pairwise, unary


@pairwise
def vertical(image, p, q):
    """Lets boundaries that run across the image cost more than those that run down it."""
    return p[0] != q[0]


@unary(state=True)
def near(image, state, reach=20):
    """Fades with the distance from each label's strokes."""
    columns = {}
    for name, label in {"background": 0, "object": 1}.items():
        marked = state.strokes == label
        columns[name] = np.exp(-distance_transform_edt(~marked) / reach) * marked.any()
    return columns


FEATURES = [*FEATURE_SETS["grabcut"], vertical, near]
