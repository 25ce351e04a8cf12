"""What every estimator returns, and what it must offer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.data.rows import Rows
from fairbound.table import tabulate

_RAKING_STEPS, _RAKED_WITHIN = 20, 1e-7


@dataclass(frozen=True, eq=False)
class Estimate:
    """The masses p[cell, group, label] for one subset of the columns. Each array sums to 1.

    Decisions are made on `fitted` and scored on `observed`. Under `counts` they are one array.
    Under `crossfit` each row is a cell, and `fitted` spreads the row's weight by the posterior of
    a model that never saw it. `cell[row]` places each of the `rows`.
    """

    fitted: Floats
    observed: Floats
    cell: Codes
    rows: Rows

    @property
    def counted(self) -> bool:
        """Whether the fitted masses are the observed ones, and so in-sample."""
        return self.fitted is self.observed

    def per_row(self, score: Floats) -> Floats:
        """Each row's entry of `score[..., cell, group, label]`, as [..., row]."""
        return score[..., self.cell, self.rows.group, self.rows.label]

    def seeing_group(self) -> "Estimate":
        """The same estimate for a classifier that sees the group: each cell splits by group."""
        rows = self.rows
        groups = len(rows.groups)
        pairs, cell = np.unique(
            self.cell.astype(np.int64) * groups + rows.group, return_inverse=True
        )
        observed = observe(rows, cell.astype(np.int32), len(pairs))
        if self.counted:
            return Estimate(observed, observed, cell.astype(np.int32), rows)
        by_label = self.fitted.reshape(-1, len(rows.labels))[pairs]
        by_label /= by_label.sum(axis=1, keepdims=True)
        fitted = observed.sum(axis=2, keepdims=True) * by_label[:, None, :]
        return Estimate(fitted, observed, cell.astype(np.int32), rows)


def observe(rows: Rows, cell: Codes, cells: int) -> Floats:
    """The observed masses when `cell[row]` places each row."""
    shape = (cells, len(rows.groups), len(rows.labels))
    return tabulate(cell, rows.group, rows.label, rows.weight, shape)


def raked(masses: Floats, pairs: Floats) -> Floats:
    """The masses, rescaled so that each label's groups have their shares of `pairs[group, label]`.

    P(label | cell) stays as it is, and so does the most accurate rule.
    """
    tiny = np.finfo(float).tiny
    by_label, scale = masses.sum(axis=1), np.ones_like(pairs)
    wanted = pairs * (by_label.sum(axis=0) / np.maximum(pairs.sum(axis=0), tiny))
    for _ in range(_RAKING_STEPS):
        restoring = by_label / np.maximum(np.einsum("xay,ay->xy", masses, scale), tiny)
        reached = np.einsum("xay,xy->ay", masses, restoring)
        if np.abs(reached * scale - wanted).max() < _RAKED_WITHIN:
            break
        scale = np.divide(wanted, reached, out=np.zeros_like(wanted), where=reached > 0)
    rescaled = masses * scale
    left = rescaled.sum(axis=1, keepdims=True)
    return np.where(left > 0, rescaled / np.maximum(left, tiny) * by_label[:, None, :], masses)


class Estimator(Protocol):
    """A fit to one table. Subsets are positions in `rows.players`."""

    @property
    def name(self) -> str:
        """`counts` or `crossfit`."""

    @property
    def rows(self) -> Rows:
        """The rows that estimates score."""

    @property
    def screened_out(self) -> Mapping[int, float]:
        """Players found to say nothing, each with the most bits that could have gone unnoticed."""

    def estimate(self, subset: Collection[int]) -> Estimate:
        """The masses given only these players. It is cheap, and safe to call from threads."""

    def best_estimate(self) -> Estimate:
        """The masses given every player, as good as the estimator can make them. It is cached."""

    def start(self) -> Any:
        """The state of the empty subset. A walk over subsets pays for one player at a time."""

    def extend(self, state: Any, player: int) -> Any:
        """The state after one more player joins. The given state stays as it is."""

    def read(self, state: Any) -> Estimate:
        """The masses in this state."""

    def parts(self, size: int) -> Sequence["Estimator"]:
        """The same fit on random blocks of about `size` rows, where rows can be scored apart."""

    def in_sample(self) -> "Estimator":
        """The same fit, scored on rows that it was fitted to."""
