"""How much the remaining columns say about the group, and which of them take over as proxies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fairbound.analyses.intervals import Z95, family_wise_z
from fairbound.analyses.quantities import weighted_mean
from fairbound.analyses.whatif.rule import Figure, Judge
from fairbound.analyses.whatif.walk import Subset, read_each
from fairbound.arrays import Floats
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.solvers.frontier import bayes_decisions
from fairbound.table import counting_bias, pointwise_information
from fairbound.threads import in_threads

LEADING_PROXIES = 16
_MOST_TAKEOVERS = 3
# In bits. A model's own error moves a gain by about this much, and less is of no interest.
_LEAST_GAIN = 0.002


def group_accuracy(judge: Judge, estimate: Estimate) -> Figure:
    """The accuracy of the best guess at the group."""
    rows, fitted = estimate.rows, estimate.fitted.transpose(0, 2, 1)
    right = bayes_decisions(fitted).argmax(axis=1)[estimate.cell] == rows.group
    if estimate.counted:
        swapped = replace(
            rows, group=rows.label, label=rows.group, groups=rows.labels, labels=rows.groups
        )
        fitted = fitted.copy()
        estimate = Estimate(fitted, fitted, estimate.cell, swapped)
    return judge.accuracy(estimate, right)


def group_information(judge: Judge, estimate: Estimate) -> Figure:
    """I(A; X_S) in bits."""
    value, bias, terms = _read(judge, estimate)
    return Figure(value, terms, math.sqrt(judge.rows.variance_of_mean(terms)), bias)


class _Information(NamedTuple):
    value: float
    bias: float
    terms: Floats


class _Gain(NamedTuple):
    value: float
    bias: float
    error: float


def _read(judge: Judge, estimate: Estimate) -> _Information:
    rows = judge.rows
    terms = pointwise_information(estimate.fitted, estimate.cell, rows.group, rows.label)[0].copy()
    bias = float(counting_bias(estimate.fitted, judge.size)[0]) if estimate.counted else 0.0
    return _Information(weighted_mean(terms, rows.weight), bias, terms)


def takeovers(
    estimator: Estimator, judge: Judge, members: Subset, drops: Sequence[Subset], *, named: bool
) -> Mapping[Subset, list[dict[str, Any]]]:
    """For each drop, the columns that alone say clearly more about the group after it than before.

    What a column alone says is I(A; column | the other columns left). Only the leading proxies
    are tried as heirs, and, unless the drops were `named`, only their own drops are followed up.
    """
    ranked = _by_information(estimator, judge, members)
    followed = [d for d in dict.fromkeys(drops) if named or d & set(ranked[:LEADING_PROXIES])]
    heirs = {
        drop: [player for player in ranked if player not in drop][:LEADING_PROXIES]
        for drop in followed
        if drop
    }
    pairs = [(drop, frozenset([heir])) for drop in heirs for heir in heirs[drop]]
    sides = [members, *(members - side for pair in pairs for side in pair)]
    known = dict(read_each(estimator, sides, lambda _, estimate: _read(judge, estimate)))
    whole = known[members]

    # The gain is symmetric in the two sides, so two single columns need it only once.
    leaving: dict[Subset, set[frozenset[Subset]]] = {}
    for drop, heir in pairs:
        leaving.setdefault(members - drop - heir, set()).add(frozenset([drop, heir]))

    def gains_of(left: Subset, estimate: Estimate) -> dict[frozenset[Subset], _Gain]:
        both = _read(judge, estimate)
        return {
            pair: _gain(judge, [known[members - side] for side in pair], [whole, both])
            for pair in leaving[left]
        }

    gains = dict(item for _, own in read_each(estimator, leaving, gains_of) for item in own.items())
    names, z = list(judge.rows.players), family_wise_z(len(gains))
    found: dict[Subset, list[dict[str, Any]]] = {drop: [] for drop in drops}
    for drop, heir in pairs:
        gain = gains[frozenset([drop, heir])]
        if gain.value - z * gain.error - max(gain.bias, 0) > _LEAST_GAIN:
            before = max(whole.value - known[members - heir].value, 0.0)
            found[drop].append(_takeover(names[min(heir)], before, gain))
    return {
        drop: sorted(own, key=lambda entry: -entry["gain"])[:_MOST_TAKEOVERS]
        for drop, own in found.items()
    }


def _gain(judge: Judge, added: Sequence[_Information], taken: Sequence[_Information]) -> _Gain:
    """The sum of two readings, less that of two others."""
    (a, b), (c, d) = added, taken
    error = math.sqrt(judge.rows.variance_of_mean(a.terms + b.terms - c.terms - d.terms))
    return _Gain(a.value + b.value - c.value - d.value, a.bias + b.bias - c.bias - d.bias, error)


def _by_information(estimator: Estimator, judge: Judge, members: Subset) -> list[int]:
    """The players, and where they are many, by what each says about the group when alone."""
    players = sorted(members)
    if len(players) <= LEADING_PROXIES:
        return players

    def shortfall(player: int) -> float:
        value, bias, _ = _read(judge, estimator.estimate([player]))
        return bias - value

    return [
        player for _, player in sorted(zip(in_threads(shortfall, players), players, strict=True))
    ]


def _takeover(column: str, before: float, gain: _Gain) -> dict[str, Any]:
    return {
        "column": column,
        "before": before,
        "after": before + gain.value,
        "gain": gain.value,
        "low": gain.value - Z95 * gain.error - max(gain.bias, 0),
        "high": gain.value + Z95 * gain.error - min(gain.bias, 0),
    }
