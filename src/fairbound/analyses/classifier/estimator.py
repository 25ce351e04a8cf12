"""The public `FairClassifier`."""

import copy
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from fairbound.analyses.arguments import check_share
from fairbound.analyses.classifier.draws import Keys, draw, id_keys, row_keys
from fairbound.analyses.classifier.inputs import (
    favorable_position,
    group_codes,
    held_out_folds,
    weighed_groups,
)
from fairbound.analyses.classifier.posterior import Sample, seeded
from fairbound.analyses.classifier.training import Training, outcome_rows
from fairbound.analyses.frontier import Request, check_request
from fairbound.analyses.frontier.rates import TINY, pair_sums
from fairbound.arrays import Floats, Indices
from fairbound.errors import InputError, listed
from fairbound.solvers.frontier import Rule, accuracy, violation
from fairbound.solvers.frontier.ramp import RampRule


class FairClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """The most accurate classifier, over a base model, whose violation is at most `alpha`.

    It estimates P(group, label | x) with the base model, calibrates that on held-out folds, and
    solves the frontier's program there. The constraint therefore holds up to sampling error.

    Parameters
    ----------
    estimator
        Any classifier with `predict_proba`, which gets X unaltered. By default, gradient boosting.
        Wrap one that is already fitted in `FrozenEstimator`, and fit on rows that it has not seen.
    fairness, alpha, limits
        As in `fairbound.frontier`.
    use_sensitive
        Whether predictions may depend on the group, which `predict` then needs.
    favorable
        The label whose recall `equal_opportunity` compares. By default 1, true or yes where there
        is one, and otherwise the rarest.
    group_estimator
        The model of the group. By default a copy of `estimator`, or boosting if that is frozen.
    cv
        The number of folds, or a scikit-learn splitter or list of splits.
    random_state
        Seeds the draws, and any base model that has no seed of its own.

    Attributes
    ----------
    classes_, groups_, favorable_
        The labels, the groups (None if fitted without them), and the favourable label.
    estimator_
        The base model of the label, fitted to all rows.
    accuracy_, violation_
        Measured against the training labels, with the base model's held-out scores. The
        calibration and the rule did see those rows, so confirm them on a test set.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> rng = np.random.default_rng(0)
    >>> group = rng.integers(2, size=4000)
    >>> X = rng.normal(size=(4000, 2)) + group[:, None] * [1.0, 0.0]
    >>> y = X.sum(axis=1) + rng.normal(size=4000) > 0.5
    >>> model = FairClassifier(LogisticRegression(), fairness="demographic_parity", alpha=0.02)
    >>> tight, loose = model.fit(X, y, sensitive_features=group).curve([0.02, 1])
    >>> tight.violation_ < 0.04 < 0.2 < loose.violation_
    True
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__predict_proba: ClassVar = {"sensitive_features": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        fairness: str | Sequence[str] = "equalized_odds",
        alpha: float = 0.02,
        limits: Mapping[str, float] | None = None,
        use_sensitive: bool = False,
        favorable: Any = None,
        group_estimator: Any = None,
        cv: Any = 3,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.fairness = fairness
        self.alpha = alpha
        self.limits = limits
        self.use_sensitive = use_sensitive
        self.favorable = favorable
        self.group_estimator = group_estimator
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> Self:
        """Fit the models and solve for `alpha`. Without groups it is the base model, and warns."""
        request = self._request()
        validate_data(self, X, y, skip_check_array=True)
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        templates = self._templates()
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        if sensitive_features is None:
            warnings.warn(
                "FairClassifier got no sensitive_features, so it is unconstrained.", stacklevel=2
            )
            weights = {} if sample_weight is None else {"sample_weight": sample_weight}
            self.estimator_ = templates[0].fit(X, y, **weights)
            self.classes_, self.groups_ = self.estimator_.classes_, None
            for stale in ("_training", "_rule", "accuracy_", "violation_", "favorable_"):
                self.__dict__.pop(stale, None)
            return self
        sample, groups, keys, fold = self._sample(X, y, sample_weight, sensitive_features)
        request.check_size(len(groups), len(sample.classes))
        rows = outcome_rows(sample, groups, favorable_position(self.favorable, sample))
        training = Training.run(templates, sample, rows, keys, fold, blind=not self.use_sensitive)
        if (spared := ((pair_sums(rows, rows.people) > 0) & ~training.judged).any(axis=1)).any():
            warnings.warn(
                f"Those rates of {listed(np.array(rows.groups)[spared].tolist())} that rest on "
                f"fewer than {TINY} rows are not constrained.",
                stacklevel=2,
            )
        self._training, self.estimator_ = training, training.ensemble.label_model
        self.classes_, self.groups_ = sample.classes, groups
        self.favorable_ = sample.classes[rows.favorable]
        return self._adopt(training.rules(request, [self.alpha])[0])

    def curve(self, alphas: Iterable[float]) -> list[Self]:
        """A fitted classifier for each alpha, in the order asked. No base model is refitted."""
        check_is_fitted(self)
        if self.groups_ is None:
            raise InputError("There is no curve, because fit got no sensitive_features.")
        asked = check_request(alphas=alphas).alphas or ()
        rules = self._training.rules(self._request(), asked)
        return [
            copy.copy(self).set_params(alpha=alpha)._adopt(rule)
            for alpha, rule in zip(asked, rules, strict=True)
        ]

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """The chance of each prediction, which is mostly 0 or 1. It is not a risk score."""
        check_is_fitted(self)
        if self.groups_ is None:
            return np.asarray(self.estimator_.predict_proba(X))
        return self._rule.apply(self._masses(X, self._groups_seen(X, sensitive_features)))

    def predict(
        self, X: Any, *, sensitive_features: Any = None, row_ids: Any = None
    ) -> NDArray[Any]:
        """One draw from `predict_proba` for each row, seeded by the row, so that it repeats.

        Equal rows get the same prediction, unless `row_ids` tells them apart.
        """
        check_is_fitted(self)
        if self.groups_ is None:
            return np.asarray(self.estimator_.predict(X))
        group = self._groups_seen(X, sensitive_features)
        decisions = self._rule.apply(self._masses(X, group))
        keys = _keys(X, group) if row_ids is None else id_keys(indexable(X, row_ids)[1])
        return np.asarray(self.classes_[draw(decisions, keys, self._salt)])

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> float:
        """The accuracy of `predict`."""
        predicted = self.predict(X, sensitive_features=sensitive_features)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        base = get_tags(self._base()).input_tags
        tags.input_tags = replace(base, pairwise=False)
        return tags

    def _base(self) -> Any:
        return _boosting() if self.estimator is None else self.estimator

    def _request(self) -> Request:
        return check_request(
            fairness=self.fairness,
            alphas=check_share("alpha", self.alpha),
            limits=self.limits,
            use_sensitive=self.use_sensitive,
        )

    def _templates(self) -> tuple[Any, Any]:
        """Unfitted models of the label and of the group."""
        label, group = self._base(), self.group_estimator
        if group is None:
            frozen = isinstance(label, FrozenEstimator)
            group = _boosting() if frozen else label
        for model in (label, group):
            if isinstance(model, type) or not hasattr(model, "predict_proba"):
                raise InputError(
                    f"FairClassifier needs a classifier with predict_proba, not {model!r}. "
                    "CalibratedClassifierCV gives one to a model that has only scores."
                )
        return seeded(label, self._seed), seeded(group, self._seed)

    def _sample(
        self, X: Any, y: NDArray[Any], sample_weight: Any, sensitive_features: Any
    ) -> tuple[Sample, list[Any], Keys, Indices]:
        """The rows that have weight, the groups' names, and each row's key and fold."""
        X, y, weight = indexable(X, y, sample_weight)
        if weight is not None:
            weight = check_array(
                weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True,
                input_name="sample_weight",
            )  # fmt: skip
        group, groups = group_codes(sensitive_features, len(y))
        if weight is not None:
            group, groups = weighed_groups(group, groups, weight)
        classes, label = np.unique(y, return_inverse=True)
        for what, names in (("sensitive_features", groups), ("y", classes.tolist())):
            if len(names) < 2:
                raise InputError(f"{what} holds only {listed(names)}, and two values are needed.")
        if len(groups) > max(len(y) // 4, 2):
            raise InputError(
                f"sensitive_features has {len(groups):,} values in {len(y):,} rows. "
                "Cut a number into ranges, or pool small groups."
            )
        sample = Sample(X, label, group, weight, classes, len(groups))
        keys = _keys(X, group if self.use_sensitive else None)
        fold = held_out_folds(self.cv, sample, keys)
        if weight is None:
            return sample, groups, keys, fold
        kept = np.flatnonzero(weight)
        return sample.take(kept), groups, keys[kept], fold[kept]

    def _adopt(self, rule: Rule | RampRule) -> Self:
        request, training = self._request(), self._training
        decisions = rule.apply(training.masses)
        observed, favorable = training.observed(decisions), training.rows.favorable
        self._rule, self._salt = rule, training.best_salt(decisions, request, self._seed)
        self.accuracy_ = float(accuracy(observed))
        self.violation_ = float(violation(observed, request.fairness, favorable, training.judged))
        return self

    def _groups_seen(self, X: Any, sensitive_features: Any) -> Indices | None:
        """Each row's group, or None for a classifier that was fitted blind to it."""
        if self._training.blind:
            return None
        if sensitive_features is None:
            raise InputError("With use_sensitive=True, predictions need sensitive_features too.")
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        return group_codes(sensitive_features, rows, self.groups_)[0]

    def _masses(self, X: Any, group: Indices | None) -> Floats:
        validate_data(self, X, reset=False, skip_check_array=True)
        training = self._training
        return training.posterior.masses(training.ensemble.joint(X), group)


def _boosting() -> Any:
    """Leaves are restrained by their weight and not their rows, so weights act as repeats do."""
    return HistGradientBoostingClassifier(min_samples_leaf=1, l2_regularization=10)


def _keys(X: Any, group: Indices | None) -> Keys:
    """A hash of all that the classifier sees of each row."""
    return row_keys(X) if group is None else row_keys(X) + group.astype(np.uint64)
