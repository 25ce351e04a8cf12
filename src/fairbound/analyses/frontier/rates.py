"""How precisely the rows measure each group's rates, and the gaps between them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbound.analyses.intervals import Z95, family_wise_z
from fairbound.analyses.result import Interval
from fairbound.arrays import Flags, Floats
from fairbound.data.rows import Rows
from fairbound.solvers.frontier.metrics import group_rates, indicators, rates_of, violation

#: Below this many people, a rate's interval can be over 35 points wide.
FEW_PEOPLE = 30
#: Below this many, a rate is all but noise.
TINY = 10


def pair_sums(rows: Rows, values: Floats) -> Floats:
    """The sum of `values[row]` in each [group, label]."""
    groups, labels = len(rows.groups), len(rows.labels)
    sums = np.bincount(rows.group * labels + rows.label, values, groups * labels)
    return np.asarray(sums, np.float64).reshape(groups, labels)


def judged_pairs(rows: Rows) -> Flags:
    """The pairs [group, label] whose rates are worth constraining.

    One row's rate is 0 or 1, and forcing everyone else to match it would let that row set the
    curve. So a pair is let off if it is tiny, dwarfed by another, and two groups remain.
    """
    people = pair_sums(rows, rows.people)
    solid = (people >= TINY) | (people * TINY > people.max(axis=0))
    return np.asarray((people > 0) & (solid | (solid.sum(axis=0) < 2)))


def rate_sizes(rows: Rows, metrics: Sequence[str]) -> Floats:
    """The number of independent, equally weighted people behind each [rate, group]."""
    labels = len(rows.labels)
    _, given = indicators(rates_of(tuple(metrics), labels, rows.favorable), labels)
    weight = given @ pair_sums(rows, rows.weight).T
    if rows.unit is None:
        squared = given @ pair_sums(rows, rows.squared_weight).T
    else:
        squared = np.array([_squared_by_unit(rows, counted[rows.label]) for counted in given])
    return np.asarray(np.divide(weight**2, squared, out=np.zeros_like(weight), where=weight > 0))


def _squared_by_unit(rows: Rows, counted: Floats) -> Floats:
    assert rows.unit is not None
    groups = len(rows.groups)
    keys, place = np.unique(rows.unit.astype(np.int64) * groups + rows.group, return_inverse=True)
    by_unit = np.bincount(place, rows.weight * counted)
    return np.asarray(np.bincount(keys % groups, by_unit**2, groups), np.float64)


def share_size(rows: Rows, hits: Floats) -> float:
    """The number of independent people that would measure the mean of `hits[row]` as precisely.

    A unit's rows count once if they agree, and each if they are unrelated.
    """
    if rows.unit is None or (together := float(rows.variance_of_mean(hits))) < 1e-20:
        return rows.effective_size
    apart = replace(rows, unit=None)
    worth = min(float(apart.variance_of_mean(hits)) / together, 1.0)
    return max(worth * apart.effective_size, rows.effective_size)


def wilson(rates: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval, which stays wide for a rate of 0 or 1 among few people."""
    rates = rates.clip(0, 1)
    centre = rates * sizes + Z95**2 / 2
    reach = Z95 * np.sqrt(sizes * rates * (1 - rates) + Z95**2 / 4)
    low, high = (centre - reach) / (sizes + Z95**2), (centre + reach) / (sizes + Z95**2)
    return low.clip(0, rates), high.clip(rates, 1)


def standard_errors(rates: Floats, sizes: Floats) -> Floats:
    """The standard errors of rates, by Agresti and Coull's rule, which never gives zero."""
    shrunk = (rates * sizes + 2) / (sizes + 4)
    return np.asarray(np.sqrt(shrunk * (1 - shrunk) / (sizes + 4)))


def violation_bounds(rates: Floats, sizes: Floats) -> tuple[float, float]:
    """A 95% interval on the widest gap between groups in `rates[rate, group]`; NaN is no rate.

    The widest of many noisy gaps overstates the truth, so the low end allows for their number.
    """
    variance = standard_errors(rates, sizes) ** 2
    gaps = rates[:, :, None] - rates[:, None, :]
    compared = np.isfinite(gaps) & ~np.eye(rates.shape[1], dtype=bool)
    if not compared.any():
        return 0.0, 0.0
    errors = np.sqrt(variance[:, :, None] + variance[:, None, :])[compared]
    strict = family_wise_z(int(compared.sum()) // 2)
    low, high = (gaps[compared] - strict * errors).max(), (gaps[compared] + Z95 * errors).max()
    return max(float(low), 0.0), min(float(high), 1.0)


def measured_violation(
    rows: Rows, confusion: Floats, metrics: Sequence[str], judged: Flags | None
) -> Interval:
    """The violation of a rule that has these confusion masses on these rows."""
    rates = group_rates(confusion, metrics, rows.favorable, judged)
    value = float(violation(confusion, metrics, rows.favorable, judged))
    return Interval.around(value, *violation_bounds(rates, rate_sizes(rows, metrics)))


def gap_influence(
    confusion: Floats, metrics: Sequence[str], favorable: int, judged: Flags | None
) -> Floats:
    """How the widest gap moves with one more row of each [group, label, prediction]."""
    labels, rates = confusion.shape[-1], group_rates(confusion, metrics, favorable, judged)
    influence = np.zeros_like(confusion)
    spread = np.fmax.reduce(rates, axis=1) - np.fmin.reduce(rates, axis=1)
    if np.isfinite(spread).any():
        widest = int(np.nanargmax(spread))
        event, given = indicators(rates_of(tuple(metrics), labels, favorable), labels)
        own, counted = rates[widest], given[widest][:, None]
        for group, sign in ((np.nanargmax(own), 1), (np.nanargmin(own), -1)):
            base = (confusion[group] * counted).sum()
            influence[group] += sign * (event[widest] - own[group] * counted) / base
    return influence
