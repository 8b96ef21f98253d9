import numpy as np

from structlearn import DynamicSVM, GridEnergy
from structlearn.datasets import make_gp_images
from structlearn.features import FEATURE_SETS
from structlearn.interaction import dab


def any_mistake(segmentation, truth, rng):
    wrong = np.flatnonzero((segmentation.labels != truth) & (truth >= 0))
    return dab(truth, rng.choice(wrong), radius=2) if len(wrong) else None


images, masks = make_gp_images(10, random_state=0)
svm = DynamicSVM(
    GridEnergy(FEATURE_SETS["grabcut"]), robot=any_mistake, n_strokes=5, random_state=0
)
print(svm.fit(images, masks).coef_path_.round(2))
