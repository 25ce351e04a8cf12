"""The frontier's accuracy and the cost of fairness at chosen alphas, with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairbound.analyses.frontier.curve import Curve, Reading
from fairbound.analyses.frontier.rates import rate_sizes, violation_bounds, wilson
from fairbound.arrays import Floats
from fairbound.solvers.frontier import group_rates

_DEFAULT_POINTS = 21
_FLAT_ALPHAS = (0.0, 0.05, 0.1)


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, low: float, high: float) -> "Interval":
        """An interval on a share: it holds the value, and stays from 0 to 1."""
        value = min(max(float(value), 0.0), 1.0)
        return cls(value, min(max(float(low), 0.0), value), max(min(float(high), 1.0), value))


class Level(NamedTuple):
    """The best accuracy at one alpha, and how far it is below the unconstrained one."""

    accuracy: Interval
    cost: Interval


def default_alphas(curve: Curve) -> Sequence[float]:
    """Even steps from 0 to where the constraint stops binding."""
    end = curve.solver.binding_alpha
    if end < 1e-9:
        return _FLAT_ALPHAS
    return [end * (step / (_DEFAULT_POINTS - 1)) for step in range(_DEFAULT_POINTS)]


def best_accuracy(curve: Curve) -> Interval:
    """The accuracy of the best rule under no constraint."""
    top = curve.unconstrained
    margin = curve.margin(top.terms)
    low = max(top.value - top.overstated - margin, _least_low(curve, curve.floor))
    value = max(top.value, curve.floor)
    high = max(value + top.understated + margin, _share_bounds(curve, value)[1])
    return Interval.around(value, min(low, _share_bounds(curve, value)[0]), high)


def levels_at(curve: Curve, alphas: Sequence[float]) -> list[Level]:
    """The level at each alpha, in the order asked."""
    end = curve.solver.binding_alpha
    landmarks = [0.0, end / 2, end]
    grid = sorted({*alphas, *landmarks})
    curve.solver.curve(grid)
    readings = [curve.at(alpha) for alpha in grid]
    top, best = curve.unconstrained, best_accuracy(curve)
    least = [curve.least(alpha) for alpha in grid]
    values = _in_order(curve, readings, least, best.value)
    at_landmarks = np.interp(landmarks, grid, values)
    squeeze, least_low = _squeeze(curve), {low: _least_low(curve, low) for low in set(least)}

    def level(place: int) -> Level:
        alpha, reading, value = grid[place], readings[place], values[place]
        margin, cost_margin = curve.margin(np.array([reading.terms, reading.terms - top.terms]))
        # The true gaps may be wider than the sample's, and then the limit bites as a tighter one.
        below = sum(mark < alpha for mark in landmarks)
        tighter = np.interp(
            alpha * squeeze, [*landmarks[:below], alpha], [*at_landmarks[:below], value]
        )
        low = max(min(value - margin, tighter) - reading.overstated, least_low[least[place]])
        high = min(value + reading.understated + margin, best.high)
        if value == best.value:
            low, high = min(low, best.low), best.high
        cost, flattery = best.value - value, reading.overstated - top.overstated
        cost_low = cost - cost_margin - max(reading.understated - top.understated, 0)
        cost_high = max(cost + cost_margin, best.value - tighter)
        return Level(
            Interval.around(value, low, high),
            Interval.around(cost, cost_low + min(flattery, 0), cost_high + max(flattery, 0)),
        )

    return [level(grid.index(alpha)) for alpha in alphas]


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
    return np.where(is_free, best, isotonic_regression(values.clip(least, best)).x).clip(
        least, best
    )


def _squeeze(curve: Curve) -> float:
    """The loosest rule's violation as a share of the most that it could be in the population."""
    fairness, rows, end = curve.request.fairness, curve.rows, curve.solver.binding_alpha
    rates = group_rates(curve.at(end).confusion, fairness, rows.favorable, curve.judged)
    widest = violation_bounds(rates, rate_sizes(rows, fairness))[1]
    return min(end / widest, 1.0) if widest > 0 else 1.0


def _least_low(curve: Curve, least: float) -> float:
    return _share_bounds(curve, least)[0]


def _share_bounds(curve: Curve, share: float) -> tuple[float, float]:
    """Wilson's interval, for where every row has the same influence and so shows no variance."""
    low, high = wilson(np.array(share), np.array(curve.rows.effective_size))
    return float(low), float(high)
