"""What is particular to a counted table: its cells repeat, and its rules flatter themselves."""

import math
from dataclasses import replace

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import kernel
from fairbound.estimators.estimate import Estimate
from fairbound.solvers.frontier.merging import kinds_of
from fairbound.table import tabulate

_MANY_ROWS = 20


class CountedCells:
    """A counted table with cells of the same counts pooled, which changes no result.

    `estimate` is the pooled table, and `copies[cell]` says how many cells each one stands for.
    Rows are pooled too if `pool_rows` is set, unless they have units.
    """

    def __init__(self, estimate: Estimate, *, pool_rows: bool) -> None:
        rows, shape = estimate.rows, estimate.observed.shape
        total = rows.weight.sum()
        squared = tabulate(estimate.cell, rows.group, rows.label, rows.squared_weight, shape)
        both = np.concatenate([estimate.observed, squared], axis=1).reshape(len(squared), -1)
        kind, first = kinds_of(both)
        self.copies = np.bincount(kind).astype(np.float64)
        masses, squared = estimate.observed[first], squared[first]
        # A person's repeated rows are about as noisy as one row of their total weight.
        squared *= 1 / rows.effective_size
        self._masses = masses.reshape(len(first), -1)
        self._squared = squared.reshape(len(first), -1)
        pooled = masses * self.copies[:, None, None]
        self._majority = int(np.einsum("xay->y", pooled).argmax())
        if rows.unit is not None or not pool_rows:
            self.estimate = Estimate(pooled, pooled, kind[estimate.cell], rows)
            return
        present = pooled > 0
        cell, group, label = (axis.astype(np.int32) for axis in np.nonzero(present))
        weight = pooled[present] * total
        squared_weight = squared[present] * self.copies[cell] * total**2
        rows = replace(
            rows, columns=(), players={}, predictions={}, group=group, label=label,
            weight=weight, squared_weight=squared_weight, people=weight**2 / squared_weight,
        )  # fmt: skip
        self.estimate = Estimate(pooled, pooled, cell, rows)

    def optimism(self, influence: Floats) -> float:
        """How much choosing each cell's prediction on its own rows may inflate the optimum.

        `influence[group, label, prediction]` is each row's. The optimum is the least Lagrangian
        over all prices, and noisy cells make constraints look cheap, so higher prices are tried.
        """
        groups, labels, _ = influence.shape
        reward = np.tile(np.eye(labels), (groups, 1))
        penalty = influence.reshape(-1, labels) - reward
        cells = self._masses, self._squared, self.copies, self._majority
        optimum, least = _lagrangian(*cells, reward + penalty)
        for scale in (2, 4, 8):
            _, discounted = _lagrangian(*cells, reward + scale * penalty)
            if discounted >= least:
                break
            least = discounted
        return optimum - least


@kernel
def _lagrangian(
    masses: Floats, squared: Floats, copies: Floats, majority: int, scores: Floats
) -> tuple[float, float]:
    """The best total score, as counted and then less what luck gave each cell.

    Masses and their variances are [cell, pair], and scores are [pair, prediction].
    """
    pairs, labels = scores.shape
    value, total, luck = np.zeros(labels), 0.0, 0.0
    for cell in range(len(masses)):
        mass = variance = 0.0
        for pair in range(pairs):
            mass += masses[cell, pair]
            variance += squared[cell, pair]
        for k in range(labels):
            value[k] = 1e-9 * mass * (k == majority)
            for pair in range(pairs):
                value[k] += masses[cell, pair] * scores[pair, k]
        best = majority
        for k in range(labels):
            best = k if value[k] > value[best] else best
        if mass * mass < _MANY_ROWS * variance:
            charge = _leave_one_out(masses[cell], squared[cell], scores, value, best)
        else:
            charge = _lucky_lead(squared[cell], scores, value, best)
        total += copies[cell] * value[best]
        luck += copies[cell] * charge
    return total, total - luck


@kernel
def _leave_one_out(
    masses: Floats, squared: Floats, scores: Floats, value: Floats, best: int
) -> float:
    """What a small cell loses when each row gets the prediction that the other rows choose."""
    loss = 0.0
    for pair in range(len(masses)):
        if masses[pair] > 0:
            one_row = min(squared[pair] / masses[pair], masses[pair])
            choice, highest = 0, -np.inf
            for k in range(len(value)):
                if value[k] - one_row * scores[pair, k] > highest:
                    choice, highest = k, value[k] - one_row * scores[pair, k]
            loss += masses[pair] * (scores[pair, best] - scores[pair, choice])
    return loss


@kernel
def _lucky_lead(squared: Floats, scores: Floats, value: Floats, best: int) -> float:
    """The same for a large cell, where leaving one row out is all or nothing.

    If two predictions truly tie, and their difference has noise s, the winner seems better by
    s / √(2π). The observed lead discounts that, so that the charge is right on average at a tie.
    """
    charge = 0.0
    for k in range(len(value)):
        noise = 0.0
        for pair in range(len(squared)):
            edge = scores[pair, best] - scores[pair, k]
            noise += squared[pair] * edge * edge
        lead = value[best] - value[k]
        if lead * lead < 30 * noise:
            charge += math.sqrt(noise / math.pi) * math.exp(-0.5 * lead * lead / noise)
    return charge
