from dataclasses import replace

import numpy as np

from structlearn import DynamicSVM, GridEnergy, evaluate, load_system
from structlearn.datasets import make_gp_images
from structlearn.features import bias, colour_mixtures, contrast, stroke_distance
from structlearn.studies import plot_error_by_stroke

images, masks = make_gp_images(40, random_state=0)
rng = np.random.default_rng(0)
strokes = [np.where(rng.random(mask.shape) < 0.01, mask, -1) for mask in masks]

energy = GridEnergy([colour_mixtures, stroke_distance, bias, contrast], scale="rms")
robot = {"robot": "center", "n_strokes": 10, "brush_radius": 2}
svm = DynamicSVM(energy, **robot).fit(images[:20], masks[:20], strokes[:20])
svm.save("model.json")

dynamic = load_system("model.json")
systems = {"static": replace(dynamic, weights=svm.coef_path_[0]), "dynamic": dynamic}
scores = evaluate(systems, images[20:], masks[20:], strokes[20:], **robot)
for name, own in scores.items():
    print(name, own.error_by_stroke.round(1))
plot_error_by_stroke(scores).figure.savefig("errors.png")
