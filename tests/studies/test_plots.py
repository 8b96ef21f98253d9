import io
from types import SimpleNamespace

import numpy as np

from structlearn.interaction import Scores
from structlearn.studies import plot_error_by_stroke, plot_weight_path


def test_error_curves_are_means_and_names_stay_text():
    error, names = np.array([[4.0, 2, 1], [2, 2, 0]]), ["_mine", r"$\nonsense$"]
    ax = plot_error_by_stroke({name: Scores(error, error, error) for name in names})
    assert ax.lines[0].get_ydata().tolist() == [3, 2, 0.5]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names
    ax.figure.savefig(io.BytesIO())


def test_of_many_weights_all_are_drawn_and_the_largest_named():
    svm = SimpleNamespace(coef_path_=-np.arange(40).reshape(2, 20), feature_names_=range(20))
    ax = plot_weight_path(svm)
    assert len(ax.lines) == 20
    assert [int(text.get_text()) for text in ax.get_legend().get_texts()] == list(range(12, 20))
