"""Cutting planes, and the SVMs on top of them; line search."""

from structlearn.learning.descent import DescentSVM
from structlearn.learning.dynamic import DynamicSVM
from structlearn.learning.saving import load_model
from structlearn.learning.svm import StructuredSVM

__all__ = ["DescentSVM", "DynamicSVM", "StructuredSVM", "load_model"]
