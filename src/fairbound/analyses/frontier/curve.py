"""Score solved points on the observed rows, and say how far each may be from the population's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairbound.analyses.frontier.chance import without_chance_differences
from fairbound.analyses.frontier.counting import CountedCells
from fairbound.analyses.frontier.rates import (
    TINY,
    judged_pairs,
    rate_sizes,
    share_size,
    standard_errors,
)
from fairbound.analyses.frontier.request import METHODS, Request
from fairbound.analyses.intervals import Z95
from fairbound.arrays import Floats
from fairbound.estimators.estimate import Estimate
from fairbound.solvers.frontier import Point, accuracy, bayes_decisions, confusion

# A fitted rule falls short of the best one. This much room is left for that, in standard errors of
# an accuracy. It was set on `benchmarks.worlds`.
_MODEL_ERROR = 0.7
# Counted optimism is measured along one direction of prices, and others would show more. This share
# of the constraints' part is added for them. It was set on `benchmarks.frontier_coverage`'s tables.
_UNTRIED_PRICES = 0.6


@dataclass(frozen=True, eq=False)
class Reading:
    """One point, scored on the observed rows, whose `confusion` masses it holds.

    The truth is taken to lie from `value - overstated` to `value + understated`, give or take the
    sampling error of the weighted mean of `terms[row]`, which are the rows' influences.
    """

    point: Point
    value: float
    overstated: float
    understated: float
    terms: Floats
    confusion: Floats


class Curve:
    """The frontier of one estimate.

    With `spare_tiny`, the rates of tiny groups are left free. With `pool_rows`, counted rows that
    have the same influence are pooled, so `rows` and `terms` no longer match the estimate's rows.
    `attained` lists the violation and accuracy of models that are known to exist. Where `smooth`
    removes chance differences between the groups, `as_fitted` is the curve that still has them.
    """

    def __init__(
        self,
        estimate: Estimate,
        request: Request,
        *,
        spare_tiny: bool,
        pool_rows: bool = False,
        attained: Sequence[tuple[float, float]] = (),
        smooth: bool = True,
    ) -> None:
        self.as_fitted: Curve | None = None
        self.metrics = tuple(dict.fromkeys([*request.fairness, *request.limits]))
        if request.use_sensitive:
            estimate = estimate.seeing_group()
        elif (
            smooth
            and (smoothed := without_chance_differences(estimate, self.metrics)) is not estimate
        ):
            self.as_fitted = Curve(
                estimate, request, spare_tiny=spare_tiny, attained=attained, smooth=False
            )
            estimate = smoothed
        self.request, self._attained = request, attained
        self.judged = judged_pairs(estimate.rows) if spare_tiny else None
        self._counted = CountedCells(estimate, pool_rows=pool_rows) if estimate.counted else None
        self.estimate = self._counted.estimate if self._counted else estimate
        self.rows = self.estimate.rows
        self.solver = METHODS[request.method](
            self.estimate.fitted,
            fairness=request.fairness,
            limits=request.limits,
            favorable=self.rows.favorable,
            judged=self.judged,
        )
        program = self.solver.program
        self.sizes = rate_sizes(self.rows, self.metrics)
        self._constraint_sizes = self.sizes[program.rate, program.group]
        self.constrains_tiny_group = bool((self._constraint_sizes < TINY - 1e-6).any())
        self._label_shares = np.einsum("xay->y", self.estimate.observed)
        self._pair = self.rows.group * program.labels + self.rows.label
        is_right = bayes_decisions(self.estimate.fitted)[self.estimate.cell, self.rows.label]
        self.effective_size = share_size(self.rows, is_right)
        self._readings: dict[float, Reading] = {}

    @property
    def floor(self) -> float:
        """The accuracy of always predicting the commonest label."""
        return float(self._label_shares.max())

    def least(self, alpha: float) -> float:
        """An accuracy that is surely within reach: that of a known model mixed with no model."""
        blind = self._featureless(0.0)
        mixes = (
            reached if alpha >= gap else blind + (reached - blind) * alpha / gap
            for gap, reached in self._attained
        )
        return max([self._featureless(alpha), *mixes])

    def _featureless(self, alpha: float) -> float:
        """An accuracy that needs no features at this alpha.

        It is the floor, unless accuracy equality rules that out and leaves only guessing.
        """
        if "accuracy_equality" not in self.metrics:
            return self.floor
        always = np.eye(len(self._label_shares))[self._label_shares.argmax()]
        excess = self.solver.program.excess(self.solver.pair_masses[..., None] * always, alpha)
        return self.floor if excess <= 0 else 1 / len(always)

    @cached_property
    def unconstrained(self) -> Reading:
        """The reading of the most accurate rule."""
        return self._read(self.solver.unconstrained)

    def at(self, alpha: float) -> Reading:
        """The reading at this alpha."""
        if alpha not in self._readings:
            point = self.solver.at(alpha)
            is_free = point.rule is self.solver.unconstrained.rule
            reading = replace(self.unconstrained, point=point) if is_free else self._read(point)
            self._readings[alpha] = reading
        return self._readings[alpha]

    def margin(self, terms: Floats) -> Floats:
        """Half the width of the 95% interval on the weighted mean of `terms[..., row]`."""
        return np.asarray(Z95 * np.sqrt(self.rows.variance_of_mean(terms)))

    def _read(self, point: Point) -> Reading:
        program, estimate = self.solver.program, self.estimate
        decisions = point.rule.apply(estimate.fitted)
        influence = program.influence(point.prices, point.confusion)
        by_cell = influence.reshape(-1, program.labels) @ decisions.T
        terms = by_cell[self._pair, estimate.cell]
        if self._counted:
            optimism = self._counted.optimism(influence)
            if point is not self.solver.unconstrained:
                optimism += _UNTRIED_PRICES * max(optimism - self.unconstrained.overstated, 0)
            wasted = self._chance_cost(point)
            return Reading(point, point.accuracy, optimism, wasted, terms, point.confusion)
        observed = confusion(estimate.observed, decisions)
        # Under Blackwell's method, the point's accuracy is a bound a little above its rule's.
        value = point.accuracy + float(accuracy(observed) - accuracy(point.confusion))
        room = _MODEL_ERROR * math.sqrt(max(value * (1 - value), 0) / self.effective_size)
        # Accuracy that the rule gained by passing the limit on held-out rows may not be attainable.
        # Prices that fit noise overstate that gain, so it gets no more room than the model's error.
        priced = point.accuracy + float(np.vdot(influence, observed - point.confusion))
        unearned = min(max(value - priced, 0.0), room)
        return Reading(point, value, unearned, room, terms, observed)

    def _chance_cost(self, point: Point) -> float:
        """The accuracy that may have gone on closing gaps which are only sampling noise.

        Each constraint costs its price times its rate's noise, where the rate moved no further
        than that noise, and ever less as the move stands clear of it. A rule that is driven towards
        a constant also hides, from the influences, the noise that a better rule would show.
        """
        rates, (free_rates, free_noise) = self.solver.program.values(point.confusion), self._free
        noise = standard_errors(rates, self._constraint_sizes)
        wasted = np.abs(point.prices) @ (noise**2 / np.hypot(noise, rates - free_rates))
        hidden = point.prices**2 @ np.maximum(free_noise**2 - noise**2, 0)
        return float(max(wasted, Z95 * np.sqrt(hidden)))

    @cached_property
    def _free(self) -> tuple[Floats, Floats]:
        """Each constraint's rate under the unconstrained rule, and its standard error."""
        rates = self.solver.program.values(self.solver.unconstrained.confusion)
        return rates, standard_errors(rates, self._constraint_sizes)
