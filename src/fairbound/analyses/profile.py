"""Plain counts for a report: the groups, their base rates, and how columns differ between them.

Nothing here describes fewer than `FEWEST_SHOWN` people: such a figure is None, or is pooled.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairbound.analyses.frontier.rates import rate_sizes, standard_errors, violation_bounds, wilson
from fairbound.analyses.intervals import Z95, family_wise_z
from fairbound.arrays import Codes, Flags, Floats, Indices
from fairbound.data.dataset import Dataset
from fairbound.data.disclosure import FEWEST_SHOWN, people_counted
from fairbound.data.rows import Column, Rows

_MOST_LEVELS = 11

Shares = dict[str, float | None]


def profile_of(dataset: Dataset, players: Sequence[str]) -> dict[str, Any]:
    """The groups, every column's missing values, and the distributions of these players."""
    rows, withheld = dataset.rows(), dataset.withheld
    weight, people = dataset.sizes("weight"), dataset.sizes("people").sum(axis=1)
    shown = np.array([group not in withheld.groups for group in rows.groups])
    common = [label not in withheld.labels for label in rows.labels]
    rates = weight / weight.sum(axis=1, keepdims=True)
    effective = rate_sizes(rows, ["demographic_parity"])[0]
    low, high = wilson(rates, effective[:, None])
    groups = {
        name: {
            "people": float(people[group]),
            "share": float(weight[group].sum() / weight.sum()),
            "rates": {
                label: _entry(rates[group, at], low[group, at], high[group, at])
                for at, label in enumerate(rows.labels)
                if common[at]
            },
        }
        if shown[group]
        else None
        for group, name in enumerate(rows.groups)
    }
    names = [name for name, entry in groups.items() if entry and common[rows.favorable]]
    return {
        "fewest_shown": FEWEST_SHOWN,
        "groups": groups,
        "rare_labels": list(withheld.labels),
        "base_rates": _disparity(names, rates[shown, rows.favorable], effective[shown]),
        "missing": {
            column.name: _having(rows, column, column.missing, shown)
            for column in rows.columns
            if column.missing is not None
        },
        "distributions": {player: _distribution(rows, player, shown) for player in players},
    }


def _entry(value: float, low: float, high: float) -> dict[str, float]:
    return {"value": float(value), "low": float(min(low, value)), "high": float(max(high, value))}


def _disparity(names: Sequence[str], rates: Floats, sizes: Floats) -> dict[str, Any] | None:
    """The difference and ratio between the groups with the highest and lowest base rates."""
    if len(names) < 2 or not rates.any():
        return None
    lowest, *_, highest = np.argsort(rates, kind="stable")
    difference = rates[highest] - rates[lowest]
    return {
        "highest": names[highest],
        "lowest": names[lowest],
        "difference": _entry(difference, *violation_bounds(rates[None], sizes[None])),
        "ratio": _entry(rates[lowest] / rates[highest], *_ratio_bounds(rates, sizes)),
    }


def _ratio_bounds(rates: Floats, sizes: Floats) -> tuple[float, float]:
    """The least of many noisy ratios is too small, so the high end allows for their number."""
    shrunk = (rates * sizes + 0.5) / (sizes + 1)
    relative = standard_errors(rates, sizes) / shrunk
    first, second = np.nonzero(~np.eye(len(rates), dtype=bool))
    ratios, errors = shrunk[first] / shrunk[second], np.hypot(relative[first], relative[second])
    strict = family_wise_z(len(ratios) // 2)
    return (ratios * np.exp(-Z95 * errors)).min(), min((ratios * np.exp(strict * errors)).min(), 1)


def _totals(rows: Rows, codes: Codes, levels: int, amounts: Floats) -> Floats:
    """The sum of `amounts[row]` in each [level, group]."""
    groups = len(rows.groups)
    cell = codes.astype(np.int64) * groups + rows.group
    return np.asarray(np.bincount(cell, amounts, levels * groups), float).reshape(levels, groups)


def _headcounts(rows: Rows, codes: Codes, levels: int) -> Floats:
    """The people in each [level, group]."""
    return _totals(rows, codes, levels, people_counted(rows, codes, levels))


def _shares(rows: Rows, codes: Codes, levels: int) -> Floats:
    """The share of each group in each level, as [level, group]."""
    weight = _totals(rows, codes, levels, rows.weight)
    return np.asarray(weight / weight.sum(axis=0))


def _publishable(rows: Rows, codes: Codes, levels: int, shown: Flags) -> list[Shares]:
    """For each level, the share of each shown group that has it, or None if that is a few."""
    shares = _shares(rows, codes, levels)
    is_few = (shares > 0) & (_headcounts(rows, codes, levels) < FEWEST_SHOWN)
    return [
        {
            rows.groups[group]: None if is_few[level, group] else float(shares[level, group])
            for group in np.flatnonzero(shown)
        }
        for level in range(levels)
    ]


def _having(rows: Rows, column: Column, level: int, shown: Flags) -> Shares:
    return _publishable(rows, (column.codes == level).astype(np.int32), 2, shown)[1]


def _contrast(rows: Rows, column: Column) -> Floats:
    """How far each level's share strays between the groups, weighted by their sizes."""
    shares = _shares(rows, column.codes, len(column.levels))
    sizes = np.bincount(rows.group, rows.weight) / rows.weight.sum()
    overall = (shares * sizes).sum(axis=1, keepdims=True)
    return np.asarray((np.abs(shares - overall) * sizes).sum(axis=1))


def _telling_levels(rows: Rows, column: Column) -> Indices:
    """The levels that may be named, from the one that differs most between groups."""
    people = _headcounts(rows, column.codes, len(column.levels)).sum(axis=1)
    # A yes-or-no column's two levels tie, and its last is the one to show.
    telling = np.argsort(_contrast(rows, column).round(12), kind="stable")[::-1]
    return np.asarray(telling[people[telling] >= FEWEST_SHOWN])


def _distribution(rows: Rows, player: str, shown: Flags) -> dict[str, Any]:
    """Each group's share of the levels that differ most, and of all the others together."""
    column, *relatives = (rows.columns[position] for position in rows.players[player])
    if relatives:
        return {"levels": _family_levels(rows, [column, *relatives], shown), "other": None}
    kept = np.sort(_telling_levels(rows, column)[:_MOST_LEVELS])
    if column.numbers is None:
        kept = kept[np.argsort(-np.bincount(column.codes, rows.weight)[kept], kind="stable")]
    place = np.full(len(column.levels), len(kept), np.int32)
    place[kept] = np.arange(len(kept))
    *levels, rest = _publishable(rows, place[column.codes], len(kept) + 1, shown)
    return {
        "levels": {column.levels[at]: shares for at, shares in zip(kept, levels, strict=True)},
        "other": rest if len(kept) < len(column.levels) else None,
    }


def _family_levels(rows: Rows, members: Sequence[Column], shown: Flags) -> dict[str, Shares]:
    """One level from each of the members that differ most."""
    ranked = sorted(members, key=lambda member: -_contrast(rows, member).max())
    return {
        f"{member.name} = {member.levels[level]}": _having(rows, member, level, shown)
        for member in ranked[:_MOST_LEVELS]
        for level in _telling_levels(rows, member)[:1]
    }
