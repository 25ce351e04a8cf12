"""A scikit-learn classifier on the frontier."""

from fairbound.analyses.classifier.estimator import FairClassifier

__all__ = ["FairClassifier"]
