"""Hide feature values, and fill gaps in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.data.coding import MISSING_LEVEL
from fairbound.data.rows import Column, Rows
from fairbound.errors import InputError, require_known

IMPUTATIONS = ("mode", "median", "mean")


def gaps_of(rows: Rows) -> Flags:
    """Which values are missing, as [column, row]."""
    return np.array([c.codes == (-1 if c.missing is None else c.missing) for c in rows.columns])


def gap_shares(rows: Rows, gaps: Flags) -> dict[str, float]:
    """The share of each group's feature values that are missing."""
    groups = len(rows.groups)
    missing = np.bincount(rows.group, rows.weight * gaps.mean(axis=0), groups)
    total = np.bincount(rows.group, rows.weight, groups)
    return dict(zip(rows.groups, (missing / np.where(total, total, 1)).tolist(), strict=True))


def hidden_by(rows: Rows, rates: Floats, seed: int) -> Flags:
    """Hide each value independently at its group's rate. A higher rate hides these and more."""
    luck = np.random.default_rng([seed, 1]).random((len(rows.columns), len(rows)))
    return luck < rates[rows.group]


def with_gaps(rows: Rows, gaps: Flags) -> Rows:
    """The rows with these values missing, which is a level of its own."""
    return replace(rows, columns=tuple(map(_blanked, rows.columns, gaps)))


def imputed(rows: Rows, gaps: Flags, donors: Sequence[int]) -> Rows:
    """The rows with each column's gaps filled from the row `donors[column]`, and left unmarked."""
    return replace(rows, columns=tuple(map(_filled, rows.columns, gaps, donors)))


def donors(rows: Rows, impute: str, fill: Mapping[str, object]) -> list[int]:
    """For each column, a row that holds the value to impute.

    A category takes its mode. A number takes the observed value nearest to its mode, median or
    mean, before binning. `fill` overrides either.
    """
    for name in fill:
        require_known("feature", name, [column.name for column in rows.columns])
    found = []
    for column, gaps in zip(rows.columns, gaps_of(rows), strict=True):
        known = np.flatnonzero(~gaps if column.numbers is None else np.isfinite(column.numbers))
        if len(known) == 0:
            found.append(0)
            continue
        values = column.codes[known] if column.numbers is None else column.numbers[known]
        if column.name in fill:
            wanted = _given(column, fill[column.name])
        else:
            how = "mode" if column.numbers is None else impute
            wanted = _typical(values.astype(np.float64), rows.weight[known], how)
        found.append(int(known[np.abs(values - wanted).argmin()]))
    return found


def _typical(values: Floats, weight: Floats, impute: str) -> float:
    if impute == "mean":
        return float(np.average(values, weights=weight))
    if impute == "median":
        return float(np.quantile(values, 0.5, weights=weight, method="inverted_cdf"))
    distinct, place = np.unique(values, return_inverse=True)
    return float(distinct[np.bincount(place, weight).argmax()])


def _given(column: Column, value: object) -> float:
    """The number, or the code of the level, that `fill` names."""
    if column.numbers is None:
        require_known(f"level of {column.name!r} called", str(value), column.levels)
        return column.levels.index(str(value))
    try:
        return float(str(value))
    except ValueError:
        raise InputError(f"fill needs a number for {column.name!r}, not {value!r}.") from None


def _blanked(column: Column, gaps: Flags) -> Column:
    if not gaps.any():
        return column
    if column.missing is None:
        column = replace(column, levels=(*column.levels, MISSING_LEVEL), missing=len(column.levels))
    codes = np.where(gaps, np.int32(column.missing or 0), column.codes)
    numbers = None if column.numbers is None else np.where(gaps, np.nan, column.numbers)
    return replace(column, codes=codes, numbers=numbers)


def _filled(column: Column, gaps: Flags, donor: int) -> Column:
    source = np.where(gaps, donor, np.arange(len(gaps)))
    numbers = None if column.numbers is None else column.numbers[source]
    return replace(column, codes=column.codes[source], numbers=numbers)
