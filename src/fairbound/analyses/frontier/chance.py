"""Remove differences between groups that a fitted model has only by chance.

At alpha 0 the faintest difference must be closed, and that can take a constant rule. So noise in
the fit of groups that are alike would make fairness cost up to everything, where it is free.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbound.analyses.intervals import Z95
from fairbound.analyses.quantities import weighted_mean
from fairbound.arrays import Floats
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate, raked
from fairbound.solvers.frontier.metrics import rates_of
from fairbound.table import entropy


def without_chance_differences(estimate: Estimate, metrics: Sequence[str]) -> Estimate:
    """The estimate itself, if it is counted or held-out rows bear out its differences.

    Otherwise the columns say nothing of the group beyond what the label does, or the groups have
    the same base rates, or both. P(label | cell) stays as it is, and so does the best rule.
    """
    if estimate.counted:
        return estimate
    pairs = estimate.observed.sum(axis=0)
    # A label that no scored row has is spread as all the rows are.
    spread = np.where(pairs.any(axis=0), pairs, pairs.sum(axis=1, keepdims=True))
    given_label = spread / spread.sum(axis=0)
    if not _columns_reveal_group(estimate, given_label):
        estimate = replace(
            estimate, fitted=estimate.fitted.sum(axis=1, keepdims=True) * given_label
        )
    rates = rates_of(tuple(metrics), pairs.shape[1], estimate.rows.favorable)
    base_rates_count = any(rate.label is None for rate in rates)
    if base_rates_count and not _base_rates_differ(pairs, estimate.rows):
        alike = np.outer(pairs.sum(axis=1), pairs.sum(axis=0))
        estimate = replace(estimate, fitted=raked(estimate.fitted, alike))
    return estimate


def _columns_reveal_group(estimate: Estimate, given_label: Floats) -> bool:
    """The score test of the fitted log odds of the groups, within each label."""
    rows = estimate.rows
    logs = np.log(np.maximum(estimate.fitted[estimate.cell, :, rows.label], np.finfo(float).tiny))
    for label in np.unique(rows.label):
        own = rows.label == label
        logs[own] -= np.average(logs[own], axis=0, weights=rows.weight[own])
    expected = (logs * given_label.T[rows.label]).sum(axis=1)
    terms = logs[np.arange(len(rows)), rows.group] - expected
    return bool(weighted_mean(terms, rows.weight) > Z95 * np.sqrt(rows.variance_of_mean(terms)))


def _base_rates_differ(pairs: Floats, rows: Rows) -> bool:
    """The G-test. It takes the rows of a unit as independent, which errs towards a difference."""
    from scipy.special import chdtri

    bits = entropy(pairs.sum(axis=0)) + entropy(pairs.sum(axis=1)) - entropy(pairs)
    size = rows.weight.sum() ** 2 / rows.squared_weight.sum()
    freedom = (pairs.shape[0] - 1) * (pairs.shape[1] - 1)
    return bool(2 * size * bits * np.log(2) > chdtri(freedom, 0.05))
