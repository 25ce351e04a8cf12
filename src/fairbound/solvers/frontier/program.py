"""The frontier's linear program, stated on confusion masses, and its certificate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.solvers.frontier.metrics import indicators, rates_of
from fairbound.solvers.frontier.rule import Rule

TOLERANCE = 1e-7
"""The most by which a certified point may miss the optimum, or exceed a limit."""


@dataclass(frozen=True, eq=False)
class Point:
    """A `rule` that attains `accuracy`, and a proof that none attains over `accuracy + gap`.

    `prices[constraint]` are the Lagrange multipliers of the program's constraints.
    """

    alpha: float
    accuracy: float
    gap: float
    confusion: Floats
    rule: Rule
    prices: Floats
    history: tuple[float, ...] = ()


class Program:
    """Maximise accuracy, with each rate confined to a window that is the same for all groups.

    A window has a set width and slides freely, so there is one constraint for each rate and group,
    not for each pair of groups. Constraint j bounds the rate `rate[j]` of the group `group[j]`,
    whose value is the sum of `weights[j] * confusion[group[j]]`. A rate's constraints are adjacent;
    the first, `anchor[j]`, is that of its heaviest group.
    """

    def __init__(
        self,
        pair_masses: Floats,
        fairness: Sequence[str],
        limits: Mapping[str, float],
        favorable: int,
        judged: Flags | None,
    ) -> None:
        self.groups, self.labels = pair_masses.shape
        rates = rates_of((*fairness, *limits), self.labels, favorable)
        event, given = indicators(rates, self.labels)
        base = given @ pair_masses.T
        bounded = base > 0 if judged is None else (base > 0) & (given @ judged.T > 0)
        bounded &= bounded.sum(axis=1, keepdims=True) > 1
        heaviest_first = np.argsort(-base, axis=1, kind="stable")
        self.rate, rank = np.nonzero(np.take_along_axis(bounded, heaviest_first, axis=1))
        self.group = heaviest_first[self.rate, rank]
        self.anchor = np.searchsorted(self.rate, self.rate)
        self.base = base[self.rate, self.group]
        self.given = given[self.rate]
        self.weights = event[self.rate] / self.base[:, None, None]

        swept = rates_of(tuple(fairness), self.labels, favorable)
        self._swept = np.array([rate in swept for rate in rates])[self.rate]
        caps = np.ones(len(rates))
        for metric, level in limits.items():
            held = [rates.index(rate) for rate in rates_of((metric,), self.labels, favorable)]
            caps[held] = np.minimum(caps[held], level)
        self._caps = caps[self.rate]

    def __len__(self) -> int:
        return len(self.rate)

    @property
    def followers(self) -> Flags:
        """The constraints that are not anchors: one for each degree of freedom in the prices."""
        return np.asarray(self.anchor != np.arange(len(self)))

    def windows(self) -> Floats:
        """Which constraints share each window, as zeros and ones [window, constraint]."""
        return np.asarray(np.flatnonzero(~self.followers)[:, None] == self.anchor, dtype=np.float64)

    def matrix(self) -> Floats:
        """Each constraint's weights on all the confusion masses, [constraint, pair, prediction]."""
        matrix = np.zeros((len(self), self.groups, self.labels, self.labels))
        matrix[np.arange(len(self)), self.group] = self.weights
        return matrix.reshape(len(self), self.groups * self.labels, self.labels)

    def widths(self, alpha: float) -> Floats:
        """The width of each constraint's window."""
        return np.where(self._swept, np.minimum(alpha, self._caps), self._caps)

    def values(self, confusion: Floats) -> Floats:
        """Each constraint's rate."""
        return np.asarray(np.einsum("jyk,jyk->j", self.weights, confusion[self.group]))

    def excess(self, confusion: Floats, alpha: float) -> float:
        """By how much the worst rate overflows its window."""
        values, lowest = self.values(confusion), np.full(len(self), np.inf)
        np.minimum.at(lowest, self.anchor, values)
        return float((values - lowest[self.anchor] - self.widths(alpha)).max(initial=0.0))

    def scores(self, prices: Floats) -> Floats:
        """What the Lagrangian pays for each unit of confusion mass, [group, label, prediction]."""
        scores = np.tile(np.eye(self.labels), (self.groups, 1, 1))
        np.subtract.at(scores, self.group, prices[:, None, None] * self.weights)
        return scores

    def influence(self, prices: Floats, confusion: Floats) -> Floats:
        """How the optimum moves with one more row of each [group, label, prediction].

        The row is paid its score, and also adds to the denominators of its group's rates.
        """
        influence = self.scores(prices)
        dilution = prices * self.values(confusion) / self.base
        np.add.at(influence, self.group, (dilution[:, None] * self.given)[:, :, None])
        return influence

    def upper_bound(self, by_pair: Floats, prices: Floats, alpha: float) -> float:
        """A bound on the optimum for masses [pair, cell], if each rate's prices sum to zero."""
        score = self.scores(prices).reshape(-1, self.labels).T @ by_pair
        return float(score.max(axis=0).sum() + self.widths(alpha) @ np.maximum(prices, 0))
