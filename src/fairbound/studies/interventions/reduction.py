"""Reduction (Agarwal et al. 2018) by fairlearn, without repeating work on repeated rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from fairbound.arrays import Floats, Indices, Singles
from fairbound.studies.interventions.trial import Trial

_MOMENTS = {
    "demographic_parity": "DemographicParity",
    "equalized_odds": "EqualizedOdds",
    "equal_opportunity": "TruePositiveRateParity",
    "accuracy_equality": "ErrorRateParity",
}


def reduction_chances(trial: Trial, fairness: str, tolerances: Sequence[float]) -> Iterator[Floats]:
    """At each tolerance, each test row's chance of the favourable label."""
    from fairlearn import reductions

    distinct, kind = np.unique(trial.matrix, axis=0, return_inverse=True)
    learner, seen, new = Learner(trial.model, distinct), kind[trial.train], kind[trial.test]
    for tolerance in tolerances:
        moment = getattr(reductions, _MOMENTS[fairness])(difference_bound=tolerance)
        found = reductions.ExponentiatedGradient(learner, moment)
        found.fit(
            seen[:, None], trial.is_favorable, sensitive_features=trial.rows.group[trial.train]
        )
        decisions = [found.predictors_[own].predict(new[:, None]) for own in found.weights_.index]
        yield found.weights_.to_numpy() @ np.array(decisions)


@dataclass(eq=False)
class Learner:
    """The base `model`, for an X whose one column is each row's position in `distinct`.

    Reduction refits it dozens of times, and asks each fit for its decisions more than once.
    """

    model: Any
    distinct: Singles

    def __sklearn_clone__(self) -> "Learner":
        return replace(self)

    def fit(self, X: Indices, y: Any, sample_weight: Any) -> "Learner":
        kind, label, weight = X[:, 0], np.asarray(y), np.asarray(sample_weight)
        if copies := _copies_that_matter(self.model):
            kind, label, weight = _thinned(kind, label, weight, copies)
        fitted = clone(self.model).fit(self.distinct[kind], label, sample_weight=weight)
        self._decisions: Indices = fitted.predict(self.distinct)
        return self

    def predict(self, X: Indices) -> Indices:
        return self._decisions[X[:, 0]]


def _copies_that_matter(model: Any) -> int | None:
    """Trees that draw no sample see equal rows only by their weight, and to fill a leaf."""
    if type(model) not in (DecisionTreeClassifier, RandomForestClassifier):
        return None
    sizes = model.min_samples_leaf, model.min_samples_split
    is_plain = not getattr(model, "bootstrap", False) and model.class_weight is None
    return max(sizes) if is_plain and all(isinstance(size, int) for size in sizes) else None


def _thinned(
    kind: Indices, label: Indices, weight: Floats, copies: int
) -> tuple[Indices, Indices, Floats]:
    """At most so many `copies` of each kind with each label, which share the weight of all."""
    key = 2 * kind + label
    kept = np.minimum(np.bincount(key), copies)
    thin = np.repeat(np.arange(len(kept)), kept)
    return thin // 2, thin % 2, np.bincount(key, weight)[thin] / kept[thin]
