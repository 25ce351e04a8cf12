"""Tables that list each combination of values once, beside its count or share.

Holding out a line of such a table would hide a whole combination from the model that scores it.
"""

from dataclasses import replace

import numpy as np

from fairbound.data.rows import Column, Rows
from fairbound.estimators.counts import Counts

# A survey with this many pairs of rows that could have been equal has none about once in 400.
_TELLING_PAIRS = 6
_FULL_SHARE = 0.6


def is_tally(rows: Rows) -> bool:
    """Whether no weighted line repeats another, although chance would have repeated many."""
    if rows.unit is not None or (rows.people != 1).any() or np.ptp(rows.weight) == 0:
        return False
    exact = replace(rows, columns=tuple(map(_unbinned, rows.columns)))
    lines = np.bincount(Counts(exact).best_estimate().cell)
    classes = len(rows.groups) * len(rows.labels)
    pairs = (lines * (lines - 1) / 2).sum() / classes
    if lines.mean() >= _FULL_SHARE * classes:
        return True
    # Couples in a survey can share every feature too, so the weights must also look the part: a
    # sparse tally has lines of one, and shares add up to 1 or 100.
    are_counts = rows.weight.min() == 1 and (rows.weight == rows.weight.round()).all()
    are_shares = np.isclose(rows.weight.sum(), [1, 100], rtol=1e-3).any()
    return bool(pairs >= _TELLING_PAIRS and (are_counts or are_shares))


def as_repeated(rows: Rows) -> Rows:
    """The same rows, with each weight read as that many people."""
    return replace(rows, people=rows.weight, squared_weight=rows.weight)


def _unbinned(column: Column) -> Column:
    if column.numbers is None:
        return column
    distinct, codes = np.unique(column.numbers, return_inverse=True)
    return Column(column.name, codes.astype(np.int32), ("",) * len(distinct))
