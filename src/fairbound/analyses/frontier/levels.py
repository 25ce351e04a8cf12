"""The frontier's accuracy and the cost of fairness at chosen alphas, with 95% intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairbound.analyses.frontier.curve import Curve, Reading
from fairbound.analyses.frontier.rates import rate_sizes, violation_bounds, wilson
from fairbound.analyses.result import Interval
from fairbound.arrays import Floats
from fairbound.solvers.frontier import group_rates

_ROUND_STEPS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
_FLAT_ALPHAS = (0.0, 0.05, 0.1)


class Level(NamedTuple):
    """The best accuracy at one alpha, and how far it is below the unconstrained one."""

    accuracy: Interval
    cost: Interval


def default_alphas(curve: Curve) -> Sequence[float]:
    """Up to 20 round steps from 0, and then the alpha at which the constraint stops binding."""
    end = curve.solver.binding_alpha
    if end < _ROUND_STEPS[0]:
        return _FLAT_ALPHAS
    step = next(step for step in _ROUND_STEPS if end <= 20 * step + 1e-9)
    return [*(round(step * count, 4) for count in range(math.ceil(end / step - 1e-6))), end]


def best_accuracy(curve: Curve) -> Interval:
    """The accuracy of the best rule under no constraint."""
    top = curve.unconstrained
    margin = float(curve.margin(top.terms))
    least = max(curve.floor, curve.least(1.0))
    value = max(top.value, least)
    cautious = max(top.value - top.overstated, least)
    low = max(
        min(cautious - margin, _share_bounds(curve, cautious)[0]), _share_bounds(curve, least)[0]
    )
    high = max(value + margin, _share_bounds(curve, value)[1]) + top.understated
    return Interval.around(value, low, high)


def levels_at(curve: Curve, alphas: Sequence[float]) -> list[Level]:
    """The level at each alpha, in the order asked."""
    end = curve.solver.binding_alpha
    landmarks = [0.0, min(default_alphas(curve), key=lambda alpha: abs(alpha - end / 2)), end]
    grid = sorted({*alphas, *landmarks})
    curve.solver.curve(grid)
    readings = [curve.at(alpha) for alpha in grid]
    top, best = curve.unconstrained, best_accuracy(curve)
    least = [curve.least(alpha) for alpha in grid]
    values = _in_order(curve, readings, least, best.value)
    cautious = values - [reading.overstated for reading in readings]
    marked = [grid.index(mark) for mark in landmarks]
    least_low = {share: _share_bounds(curve, share)[0] for share in set(least)}
    narrowest, widest = _loosest_violation(curve)

    def level(place: int) -> Level:
        alpha, reading, value = grid[place], readings[place], values[place]
        margin, cost_margin = curve.margin(np.array([reading.terms, reading.terms - top.terms]))
        # The true gaps may be wider than the sample's, and then the limit bites as a tighter one.
        chord = [*(mark for mark in marked if mark < place), place]
        tighter = alpha * min(end / widest, 1.0), [grid[mark] for mark in chord]
        low = min(cautious[place] - margin, np.interp(*tighter, cautious[chord]))
        high = min(value + reading.understated + margin, best.high)
        cost, flattery = best.value - value, reading.overstated - top.overstated
        cost_low = cost - cost_margin - (reading.understated - top.understated) + min(flattery, 0)
        cost_high = max(cost + cost_margin, best.value - np.interp(*tighter, values[chord]))
        cost_high += max(flattery, 0) + top.overstated * max(1 - alpha / widest, 0) / 2
        if curve.constrains_tiny_group:
            # Its rates say nothing, so only blending the best rule with a constant is sure to do.
            blend = least[place] + (best.low - least[place]) * min(alpha / widest, 1.0)
            low = min(low, blend)
            cost_high = max(cost_high, (best.value - least[place]) * (1 - alpha / widest))
        # The true gaps may also be narrower, and then the limit may not bite at all.
        if (alpha >= narrowest and not curve.request.limits) or value == best.value:
            high, cost_low = best.high, 0.0
        low = min(max(low, least_low[least[place]]), best.low)
        cost_high = min(cost_high, best.high - low)
        return Level(Interval.around(value, low, high), Interval.around(cost, cost_low, cost_high))

    levels = [level(grid.index(alpha)) for alpha in alphas]
    if curve.as_fitted is None:
        return levels
    # The differences that were taken for chance may be real, so the intervals allow for both.
    return [
        Level(own.accuracy.spanning(other.accuracy), own.cost.spanning(other.cost))
        for own, other in zip(levels, levels_at(curve.as_fitted, alphas), strict=True)
    ]


def _in_order(
    curve: Curve, readings: Sequence[Reading], least: Sequence[float], best: float
) -> Floats:
    """The values, kept to what is certain of any frontier: it rises from `least` to `best`."""
    values = np.array([reading.value for reading in readings])
    if curve.estimate.counted:
        if curve.request.method == "blackwell":
            return values
        return np.maximum.accumulate(values.clip(least, best))
    from scipy.optimize import isotonic_regression

    is_free = np.array([reading.terms is curve.unconstrained.terms for reading in readings])
    rising = isotonic_regression(values.clip(least, best)).x
    return np.where(is_free, best, rising).clip(least, best)


def _loosest_violation(curve: Curve) -> tuple[float, float]:
    """The least and the most that the loosest rule's violation could be in the population."""
    fairness, rows, end = curve.request.fairness, curve.rows, curve.solver.binding_alpha
    rates = group_rates(curve.at(end).confusion, fairness, rows.favorable, curve.judged)
    low, high = violation_bounds(rates, rate_sizes(rows, fairness))
    # A rule that has memorised its rows is right for every group, and so looks fairer than it is.
    return low, min(max(high + 2 * curve.unconstrained.overstated, 1e-9), 1.0)


def _share_bounds(curve: Curve, share: float) -> tuple[float, float]:
    """Wilson's interval, for where every row has the same influence and so shows no variance."""
    low, high = wilson(np.array(share), np.array(curve.effective_size))
    return float(low), float(high)
