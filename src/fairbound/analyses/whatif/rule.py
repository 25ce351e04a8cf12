"""The most accurate rule on one estimate, scored on the observed rows."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fairbound.analyses.frontier.counting import CountedCells
from fairbound.analyses.frontier.rates import (
    gap_influence,
    judged_pairs,
    rate_sizes,
    violation_bounds,
    wilson,
)
from fairbound.analyses.intervals import Z95
from fairbound.analyses.quantities import weighted_mean
from fairbound.arrays import Flags, Floats
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate
from fairbound.solvers.frontier import bayes_decisions, confusion, group_rates, violation

#: Each gap, and the fairness metric that it violates.
GAPS = {"dp_gap": "demographic_parity", "eo_gap": "equalized_odds"}


class Figure(NamedTuple):
    """A value, and how far it may be from the population's.

    `terms[row]` are the rows' influences, for paired comparisons. `error` is the standard error
    from sampling the rows that score, and `doubt` that from choosing a rule on counted cells. The
    value may also be too high by up to `bias`.
    """

    value: float
    terms: Floats
    error: float
    bias: float = 0.0
    doubt: float = 0.0


class Judge:
    """Scores rules on one set of rows. With `spare_tiny`, tiny groups' rates set no gap."""

    def __init__(self, rows: Rows, *, spare_tiny: bool) -> None:
        self.rows = rows
        self.judged = judged_pairs(rows) if spare_tiny else None
        self.size = rows.effective_size
        self._sizes = {gap: rate_sizes(rows, [metric]) for gap, metric in GAPS.items()}
        self._pair = rows.group * len(rows.labels) + rows.label

    def gap(self, masses: Floats, gap: str) -> Floats:
        """The named gap of confusion masses [..., group, label, prediction]."""
        return violation(masses, GAPS[gap], self.rows.favorable, self.judged)

    def figures(self, estimate: Estimate) -> Mapping[str, Figure]:
        """The accuracy and both gaps of the estimate's most accurate rule."""
        decisions = bayes_decisions(estimate.fitted)
        masses = confusion(estimate.observed, decisions)
        predicted = decisions.argmax(axis=1)[estimate.cell]
        figures = {"accuracy": self.accuracy(estimate, predicted == self.rows.label)}
        flips = self._flips(estimate, decisions) if estimate.counted else None
        for gap, metric in GAPS.items():
            rates = group_rates(masses, metric, self.rows.favorable, self.judged)
            value = float(self.gap(masses, gap))
            influence = gap_influence(masses, [metric], self.rows.favorable, self.judged)
            influence = influence.reshape(-1, len(self.rows.labels))
            low, high = violation_bounds(rates, self._sizes[gap])
            doubt = 0.0
            if flips is not None:
                moves = np.einsum("xp,pk->xk", estimate.observed.reshape(len(flips), -1), influence)
                moves -= np.einsum("xk,xk->x", moves, decisions)[:, None]
                doubt = math.sqrt((flips * moves**2).sum())
            reach = max(high - value, 0.0)
            bias = max(value - low - reach, 0.0)
            figures[gap] = Figure(value, influence[self._pair, predicted], reach / Z95, bias, doubt)
        return figures

    def accuracy(self, estimate: Estimate, right: Flags) -> Figure:
        """The share of rows that are `right`, where the estimate's last axis was predicted."""
        terms = right.astype(np.float64)
        value = weighted_mean(terms, self.rows.weight)
        error = math.sqrt(self.rows.variance_of_mean(terms))
        if error == 0:
            error = float(np.ptp(wilson(np.array(value), np.array(self.size)))) / Z95
        if not estimate.counted:
            return Figure(value, terms, error)
        _, others, outcomes = estimate.observed.shape
        reward = np.tile(np.eye(outcomes), (others, 1, 1))
        return Figure(value, terms, error, CountedCells(estimate, pool_rows=False).optimism(reward))

    def _flips(self, estimate: Estimate, decisions: Floats) -> Floats:
        """The chance that each [cell, prediction] is truly better than the one counted best."""
        counts = np.einsum("xay->xy", estimate.observed) * self.size
        best = np.einsum("xy,xy->x", counts, decisions)[:, None]
        # Half of exp(−z²/2) bounds the normal tail, closely for the leads that matter.
        return np.asarray(0.5 * np.exp(-0.5 * (best - counts) ** 2 / (best + counts + 1e-9)))
