"""The fairness metrics, and what a rule's confusion masses say about each.

Confusion masses are [group, label, prediction]. Every function here that reads them also takes
a stack of them, with further axes in front.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fairbound.arrays import Codes, Flags, Floats
from fairbound.errors import require_known


@dataclass(frozen=True)
class Rate:
    """P(prediction | group, label). A `label` of None means any; a `prediction`, the right one."""

    prediction: int | None
    label: int | None = None

    def name(self, labels: Sequence[str]) -> str:
        """The rate in words."""
        event = "correct" if self.prediction is None else f"predicted {labels[self.prediction]}"
        return event if self.label is None else f"{event} given {labels[self.label]}"


def _predictions(labels: int, favorable: int) -> Sequence[int]:
    """With two labels, one prediction's rate fixes the other's."""
    return [favorable] if labels == 2 else range(labels)


#: Given the number of labels and the favourable one, the rates that must be alike in all groups.
METRICS: dict[str, Callable[[int, int], list[Rate]]] = {
    "demographic_parity": lambda labels, favorable: [
        Rate(k) for k in _predictions(labels, favorable)
    ],
    "equalized_odds": lambda labels, favorable: [
        Rate(k, y) for y in range(labels) for k in _predictions(labels, favorable)
    ],
    "equal_opportunity": lambda _labels, favorable: [Rate(favorable, favorable)],
    "accuracy_equality": lambda _labels, _favorable: [Rate(None)],
}


def metric_names(metrics: str | Sequence[str]) -> tuple[str, ...]:
    """One metric or several, as distinct names that are known."""
    names = tuple(metrics) if isinstance(metrics, list | tuple) else (metrics,)
    for name in names:
        require_known("fairness metric", name, METRICS)
    return tuple(dict.fromkeys(map(str, names)))


@cache
def rates_of(metrics: tuple[str, ...], labels: int, favorable: int) -> tuple[Rate, ...]:
    """The distinct rates that these metrics compare."""
    every = (rate for name in metrics for rate in METRICS[name](labels, favorable))
    return tuple(dict.fromkeys(every))


@cache
def indicators(rates: tuple[Rate, ...], labels: int) -> tuple[Floats, Floats]:
    """The rates' numerators, [rate, label, prediction], and denominators, [rate, label]."""
    identity = np.eye(labels)
    event, given = np.zeros((len(rates), labels, labels)), np.ones((len(rates), labels))
    for position, rate in enumerate(rates):
        if rate.label is not None:
            given[position] = identity[rate.label]
        counted = identity if rate.prediction is None else identity[rate.prediction]
        event[position] = given[position, :, None] * counted
    return event, given


def confusion(masses: Floats, decisions: Floats) -> Floats:
    """The confusion masses when each cell draws its prediction from `decisions[cell, :]`.

    >>> masses = np.array([[[0.3, 0.1]], [[0.2, 0.4]]])
    >>> float(accuracy(confusion(masses, bayes_decisions(masses))).round(2))
    0.7
    """
    flat = masses.reshape(len(masses), -1).T @ decisions
    return flat.reshape(*masses.shape[1:], -1)


def row_confusion(
    group: Codes, label: Codes, weight: Floats, decisions: Floats, groups: int
) -> Floats:
    """The confusion masses, summing to 1, of `decisions[row, prediction]`."""
    labels = decisions.shape[1]
    pair = group.astype(np.int64) * labels + label
    columns = [np.bincount(pair, weight * chance, groups * labels) for chance in decisions.T]
    return np.asarray(np.stack(columns, axis=1).reshape(groups, labels, labels) / weight.sum())


def bayes_decisions(masses: Floats) -> Floats:
    """The most accurate decisions, [cell, prediction]. A tie goes to the commoner label."""
    by_label = np.einsum("xay->xy", masses)
    commonest_first = np.argsort(-by_label.sum(axis=0), kind="stable")
    # Sums of equal weights differ in their last bits, which must not settle a tie.
    handicap = 1 - 1e-12 * np.arange(len(commonest_first))
    best = commonest_first[(by_label[:, commonest_first] * handicap).argmax(axis=1)]
    return np.asarray(np.eye(len(commonest_first))[best])


def accuracy(confusion: Floats) -> Floats:
    """The share of the mass that is predicted rightly."""
    return np.asarray(np.einsum("...ayy->...", confusion) / confusion.sum(axis=(-3, -2, -1)))[()]


def group_rates(
    confusion: Floats, metrics: str | Sequence[str], favorable: int, judged: Flags | None = None
) -> Floats:
    """Each rate that the metrics compare, as [rate, group].

    It is NaN where the group has no such rows, or none in a pair that `judged[group, label]` marks.
    """
    labels = confusion.shape[-1]
    event, given = indicators(rates_of(metric_names(metrics), labels, favorable), labels)
    hits = np.einsum("ryk,...ayk->...ra", event, confusion)
    base = np.einsum("ry,...ayk->...ra", given, confusion)
    defined = base > 0 if judged is None else (base > 0) & (given @ judged.T > 0)
    return np.asarray(np.divide(hits, base, out=np.full_like(hits, np.nan), where=defined))


def violation(
    confusion: Floats, metrics: str | Sequence[str], favorable: int, judged: Flags | None = None
) -> Floats:
    """The largest difference between two groups in any rate that the metrics compare."""
    rates = group_rates(confusion, metrics, favorable, judged)
    spread = np.fmax.reduce(rates, axis=-1) - np.fmin.reduce(rates, axis=-1)
    return np.asarray(np.fmax.reduce(spread, axis=-1, initial=0.0))[()]
