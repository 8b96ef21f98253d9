import numpy as np
import sklearn
from sklearn.model_selection import GridSearchCV

from structlearn import GridEnergy, StructuredSVM
from structlearn.datasets import make_gp_images
from structlearn.features import FEATURE_SETS

images, masks = make_gp_images(12, random_state=0)
rng = np.random.default_rng(0)
strokes = [np.where(rng.random(mask.shape) < 0.02, mask, -1) for mask in masks]

search = GridSearchCV(StructuredSVM(GridEnergy(FEATURE_SETS["grabcut"])), {"C": [0.01, 1]}, cv=3)
with sklearn.config_context(enable_metadata_routing=True):  # so that `score` gets the strokes too
    search.fit(images, masks, strokes=strokes)
print(search.best_params_, search.best_score_)
