"""Columns that all but determine the label, or restate the group."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairbound.arrays import Floats
from fairbound.data.rows import Column, Rows
from fairbound.estimators.counts import Counts
from fairbound.table import counting_bias, entropy

_FLAGGED_SHARE = 0.75
_FINE_BINS = 32
# Bins narrow towards both ends, where the thresholds of rare labels lie.
_FINE_EDGES = (1 - np.cos(np.pi * np.arange(1, _FINE_BINS) / _FINE_BINS)) / 2
_ADVICE = {
    "determines_label": (
        "all but determines the label ({share:.0%} of its information). If it is known only after "
        "the outcome, it overstates what a model can do: leave it out with `exclude`."
    ),
    "restates_group": (
        "restates the group ({share:.0%} of its information). It will take most of the impact, and "
        "a classifier that sees it is not blind to the group: to look past it, use `exclude`."
    ),
}


def flag_columns(rows: Rows) -> list[dict[str, Any]]:
    """Each flagged column, with the share of the label's or group's entropy that it alone holds.

    Columns are counted one at a time, less the bias of counting, whatever the estimator.
    """
    counts = Counts(replace(rows, columns=tuple(map(_in_fine_bins, rows.columns))))
    size = rows.effective_size
    return [
        {"column": name, "kind": kind, "share": share}
        for player, name in enumerate(rows.players)
        for masses in [counts.estimate([player]).fitted]
        for kind, other_axis in (("determines_label", 1), ("restates_group", 2))
        if (share := _share(masses.sum(axis=other_axis), size)) >= _FLAGGED_SHARE
    ]


def flag_warning(flag: dict[str, Any]) -> str:
    """A flag in words."""
    return f"Column {flag['column']!r} " + _ADVICE[flag["kind"]].format(share=flag["share"])


def _in_fine_bins(column: Column) -> Column:
    """The usual few bins would blur a threshold that gives away a rare label."""
    if column.numbers is None or not column.binned:
        return column
    known = ~np.isnan(column.numbers)
    ordered = np.sort(column.numbers[known])
    edges = np.unique(ordered[(_FINE_EDGES * len(ordered)).astype(np.int64)])
    codes = np.where(known, np.searchsorted(edges, column.numbers), _FINE_BINS + column.codes)
    return Column(column.name, codes.astype(np.int32), ("",) * (_FINE_BINS + len(column.levels)))


def _share(masses: Floats, size: float) -> float:
    """The share of a variable's entropy that the cells of `masses[cell, level]` remove."""
    whole = entropy(masses.sum(axis=0))
    left = entropy(masses) - entropy(masses.sum(axis=1))
    left += counting_bias(masses.reshape(*masses.shape, 1), size)[0]
    return float(1 - max(left, 0.0) / whole) if whole > 0 else 0.0
