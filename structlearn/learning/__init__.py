"""Cutting planes, and the two SVMs on top of them."""

from structlearn.learning.dynamic import DynamicSVM
from structlearn.learning.saving import load_model
from structlearn.learning.svm import StructuredSVM

__all__ = ["DynamicSVM", "StructuredSVM", "load_model"]
