"""Each intervention, as its decisions [test row, prediction] at each of its settings."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from fairbound.analyses.classifier import FairClassifier
from fairbound.analyses.frontier.rates import judged_pairs
from fairbound.arrays import Codes, Floats
from fairbound.errors import listed
from fairbound.studies.interventions.opportunity import fit_thresholds
from fairbound.studies.interventions.projection import fit_projection
from fairbound.studies.interventions.reduction import reduction_chances
from fairbound.studies.interventions.trial import Trial
from fairbound.studies.interventions.withholding import fit_withholding

Settings = Iterator[tuple[str, Floats]]

# Thresholding a tight projection can overshoot, so its least gap is often at a loose ratio.
_RATIOS = (0.001, 0.02, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2)
_MISS_WEIGHTS = {"false negatives": 1.0, "both errors": 0.5, "false positives": 0.0}


@dataclass(frozen=True)
class Method:
    """`sweep(trial, fairness, tolerances)` yields a name and decisions for each setting.

    `tolerances` are the ones that it is swept over by default.
    """

    title: str
    sweep: Callable[[Trial, str, Sequence[float]], Settings]
    tolerances: tuple[float, ...] = ()
    needs_group: bool = True
    needs_two_labels: bool = True
    needs_fairlearn: bool = False


def _base(trial: Trial, _fairness: str, _tolerances: Sequence[float]) -> Settings:
    yield "", _likeliest(trial.test_scores)


def _reduction(trial: Trial, fairness: str, tolerances: Sequence[float]) -> Settings:
    """Agarwal et al. (2018). A tolerance bounds each group's distance from the overall rate."""
    chances = reduction_chances(trial, fairness, tolerances)
    for tolerance, chance in zip(tolerances, chances, strict=True):
        yield f"{tolerance:g}", _binary(trial, chance)


def _fair_projection(
    trial: Trial, fairness: str, tolerances: Sequence[float], *, drawn: bool
) -> Settings:
    rows = trial.rows
    # Holding everyone to the rates of a handful of people would let those few set the rule.
    judged = np.asarray(judged_pairs(rows).any(axis=1))
    if left := [rows.groups[code] for code in np.flatnonzero(~judged)]:
        warnings.warn(
            f"FairProjection left {listed(left)} unconstrained, as too few.", stacklevel=1
        )
    for ratio in tolerances:
        found = fit_projection(
            trial.train_scores, rows.group[trial.train], judged,
            fairness=fairness, ratio=ratio, favorable=rows.favorable,
        )  # fmt: skip
        tilted = found.tilted(trial.test_scores, rows.group[trial.test])
        yield f"{ratio:g}", tilted if drawn else _likeliest(tilted)


class _GivenScore(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Hands fairlearn scores that are already computed, as the one column of X."""

    def fit(self, _X: Floats, _y: Any) -> "_GivenScore":
        self.classes_ = np.arange(2)
        return self

    def predict(self, X: Floats) -> Floats:
        return X[:, 0]


def _eq_odds(trial: Trial, _fairness: str, _tolerances: Sequence[float]) -> Settings:
    """Hardt et al. (2016), who derive it both from a model's decisions and from its scores."""
    from fairlearn.postprocessing import ThresholdOptimizer

    rows, positive = trial.rows, trial.is_favorable
    seen_group, new_group = rows.group[trial.train], rows.group[trial.test]
    # Fairlearn refuses a group with one label, so such a group keeps the base model's decisions.
    both = np.intersect1d(seen_group[positive == 0], seen_group[positive == 1])
    seen, new = np.isin(seen_group, both), np.isin(new_group, both)
    if left := [rows.groups[code] for code in np.unique(new_group[~new])]:
        warnings.warn(
            f"EqOdds kept the base model's decisions for {listed(left)}, whose training rows "
            "lack a label.",
            stacklevel=1,
        )
    for setting, shown in (("decisions", _likeliest), ("scores", np.asarray)):
        chance = _likeliest(trial.test_scores)[:, rows.favorable]
        if new.any():
            found = ThresholdOptimizer(
                estimator=_GivenScore(), constraints="equalized_odds", predict_method="predict"
            )
            scores = shown(trial.train_scores[seen])[:, [rows.favorable]]
            found.fit(scores, positive[seen], sensitive_features=seen_group[seen])
            scores = shown(trial.test_scores[new])[:, rows.favorable]
            chance[new] = _expected(found, scores, new_group[new])
        yield setting, _binary(trial, chance)


def _expected(optimizer: Any, score: Floats, group: Codes) -> Floats:
    """The chance that a ThresholdOptimizer says yes, of which its `predict` gives only a draw."""
    chance = np.zeros(len(score))
    for code, rule in optimizer.interpolated_thresholder_.interpolation_dict.items():
        own = score[group == code]
        mixed = rule.p0 * rule.operation0(own) + rule.p1 * rule.operation1(own)
        chance[group == code] = mixed + rule.p_ignore * (rule.prediction_constant - mixed)
    return chance


def _cal_eq_odds(trial: Trial, _fairness: str, _tolerances: Sequence[float]) -> Settings:
    rows = trial.rows
    seen, new = trial.train_scores[:, rows.favorable], trial.test_scores[:, rows.favorable]
    outcomes = trial.is_favorable == 1, rows.group[trial.train], len(rows.groups)
    for setting, miss_weight in _MISS_WEIGHTS.items():
        found = fit_withholding(seen, *outcomes, miss_weight=miss_weight)
        yield setting, _binary(trial, found.chance(new, rows.group[trial.test]))


def _lev_eq_opp(trial: Trial, _fairness: str, _tolerances: Sequence[float]) -> Settings:
    rows = trial.rows
    seen, new = trial.train_scores[:, rows.favorable], trial.test_scores[:, rows.favorable]
    thresholds = fit_thresholds(seen, rows.group[trial.train], len(rows.groups))
    yield "", _binary(trial, (new >= thresholds[rows.group[trial.test]]).astype(np.float64))


def _fair_classifier(trial: Trial, fairness: str, tolerances: Sequence[float]) -> Settings:
    """It is blind unless the matrix holds the group, which its group model then simply reads."""
    rows, label = trial.rows, trial.rows.label[trial.train]
    group = np.array(rows.groups)[rows.group[trial.train]]
    if (label == label[0]).all() or (group == group[0]).all():
        warnings.warn(
            "FairClassifier kept the base model's decisions in a fold whose training rows have "
            "only one group or one label.",
            stacklevel=1,
        )
        yield from ((f"{alpha:g}", _likeliest(trial.test_scores)) for alpha in tolerances)
        return
    favorable = rows.favorable if rows.favorable in label else None
    found = FairClassifier(
        trial.model, fairness=fairness, alpha=1, favorable=favorable, cv=trial.inner_splits
    ).fit(trial.matrix[trial.train], label, sensitive_features=group)
    for point in found.curve(tolerances):
        decisions = point.predict_proba(trial.matrix[trial.test])
        yield f"{point.alpha:g}", decisions @ np.eye(len(rows.labels))[found.classes_]


def _likeliest(scores: Floats) -> Floats:
    return np.asarray(np.eye(scores.shape[1])[scores.argmax(axis=1)])


def _binary(trial: Trial, chance: Floats) -> Floats:
    """Decisions from the chance of the favourable label."""
    return np.where(np.arange(2) == trial.rows.favorable, chance[:, None], 1 - chance[:, None])


METHODS = {
    "base": Method("Base model", _base, needs_group=False, needs_two_labels=False),
    "reduction": Method(
        "Reduction", _reduction, (0.001, 0.02, 0.05), needs_group=False, needs_fairlearn=True
    ),
    "fair_projection": Method(
        "FairProjection", partial(_fair_projection, drawn=False), _RATIOS, needs_two_labels=False
    ),
    "fair_projection_drawn": Method(
        "FairProjection, drawn",
        partial(_fair_projection, drawn=True),
        _RATIOS,
        needs_two_labels=False,
    ),
    "eq_odds": Method("EqOdds", _eq_odds, needs_fairlearn=True),
    "cal_eq_odds": Method("CalEqOdds", _cal_eq_odds),
    "lev_eq_opp": Method("LevEqOpp", _lev_eq_opp),
    "fair_classifier": Method(
        "FairClassifier",
        _fair_classifier,
        (0, 0.02, 0.05, 0.1),
        needs_group=False,
        needs_two_labels=False,
    ),
}
