"""Who is audited: the rows that are used, with their group, label and weight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairbound.arrays import Codes, Flags, Floats, Indices
from fairbound.data.cells.columns import read_column, read_names
from fairbound.data.cells.words import folded
from fairbound.data.levels import (
    Levels,
    find_levels,
    intersect,
    refuse_twins,
    require_level,
    usual_favorable,
)
from fairbound.data.options import Options
from fairbound.data.ranks import rank
from fairbound.data.roles import Roles
from fairbound.data.sources.table import Table, Tally
from fairbound.errors import InputError, listed

MOST_GROUPS = 100
MOST_LABELS = 50

_WIDEST_SCALE = 1e100
_REASONS = {
    "no_label": "no label",
    "no_group": "no group",
    "other_group": "a group that `groups` does not name",
    "zero_weight": "a weight of zero",
}


@dataclass(frozen=True, eq=False)
class Population:
    """The rows of a table that `keep` lists, or all of them where it is None.

    `tally` is None where each row is one person of weight 1. `left_out` counts rows by reason.
    """

    keep: Indices | None
    group: Codes
    label: Codes
    groups: tuple[str, ...]
    labels: tuple[str, ...]
    tally: Tally | None
    read: int
    left_out: Mapping[str, int]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.group)

    @property
    def stratum(self) -> Codes:
        """Each row's pair of group and label, as one number."""
        return self.group * np.int32(len(self.labels)) + self.label

    def totals(self, codes: Codes, size: int, of: str = "weight") -> Floats:
        """The sum of a field of `Tally` over the rows with each code."""
        amounts = None if self.tally is None else getattr(self.tally, of)
        return np.bincount(codes, amounts, size).astype(np.float64, copy=False)


def read_population(table: Table, roles: Roles, options: Options) -> Population:
    """Read the label, sensitive and weight columns, and leave out the rows that lack any."""
    if not table.length:
        raise InputError("The table is empty: it has no rows.")
    notes: list[str] = []
    label = _read_levels(roles.label, table, roles, notes)
    group = intersect([_read_levels(name, table, roles, notes) for name in roles.sensitive])
    faults = {"no_label": label.codes < 0, "no_group": group.codes < 0}
    if options.groups is not None:
        chosen = _chosen_groups(group, options)
        faults["other_group"] = ~np.isin(group.codes, chosen)
    tally = table.tally
    if roles.weight is not None:
        weight = _read_weights(roles.weight, table, roles, ~np.any([*faults.values()], axis=0))
        faults["zero_weight"] = weight == 0
        tally = _weigh(tally or Tally(*np.ones((4, table.length))), weight, options)

    read, left_out, used = _reconcile(faults, table)
    keep = None if used.all() else np.flatnonzero(used)
    if tally is not None:
        # Floats added in another order give another sum. In order of size, they never do.
        order = np.lexsort((tally.squared_weight, tally.weight))
        keep = order[used[order]]
        tally = Tally(*(amounts.take(keep) for amounts in vars(tally).values()))
    group, label = _among(group, keep), _among(label, keep)
    _check_levels(" & ".join(roles.sensitive), group, "group", MOST_GROUPS, left_out)
    _check_levels(roles.label, label, "label", MOST_LABELS, left_out)
    notes += [f"Left out {_rows_with(why, count)}." for why, count in left_out.items() if count]
    return Population(
        keep, group.codes, label.codes, group.names, label.names, tally, read, left_out, (*notes,)
    )


def favorable_label(population: Population, options: Options) -> int:
    """The label that the user named, or else the usual one."""
    labels = population.labels
    if options.favorable is not None:
        return require_level("label", options.favorable, labels)
    return usual_favorable(labels, population.totals(population.label, len(labels)))


def _read_levels(name: str, table: Table, roles: Roles, notes: list[str]) -> Levels:
    read = read_column if name in roles.cuts else read_names
    values = read(table[name], roles.readings[name])
    notes += [f"{name!r} {note}" for note in values.notes]
    levels = find_levels(name, values, roles.cuts.get(name))
    refuse_twins(name, levels.names)
    return levels


def _chosen_groups(group: Levels, options: Options) -> list[int]:
    """An entry such as "a,b" that is no group's name is a list, as typed in a shell."""
    names = {folded(name) for name in group.names}
    wanted = [
        part
        for entry in options.groups or ()
        for part in (
            entry.split(",") if isinstance(entry, str) and folded(entry) not in names else [entry]
        )
    ]
    return [require_level("group", part, group.names) for part in wanted]


def _read_weights(name: str, table: Table, roles: Roles, needed: Flags) -> Floats:
    weight = read_column(table[name], replace(roles.readings[name], kind="number")).per_row()
    for fault, found in (
        ("missing or not a finite number", np.isnan(weight)),
        ("negative", weight < 0),
    ):
        if count := _count(found & needed, table):
            raise InputError(
                f"The weight {name!r} is {fault} in {_rows(count)}. "
                "Each row needs a weight of zero or more."
            )
    heaviest = weight.max(where=needed, initial=0)
    if heaviest and not 1 / _WIDEST_SCALE < heaviest < _WIDEST_SCALE:
        raise InputError(f"The weights in {name!r} are too far from 1 to square. Rescale them.")
    return weight


def _weigh(tally: Tally, weight: Floats, options: Options) -> Tally:
    total = tally.weight * weight
    if options.weight_kind == "frequency":
        return Tally(tally.rows, total, total, total)
    return Tally(tally.rows, total, tally.people, tally.squared_weight * np.square(weight))


def _reconcile(faults: Mapping[str, Flags], table: Table) -> tuple[int, dict[str, int], Flags]:
    """The rows read, those left out under the first reason that applies, and the rest."""
    used = np.ones(table.length, dtype=np.bool_)
    read, left_out = _count(used, table), dict.fromkeys(_REASONS, 0)
    for reason, found in faults.items():
        left_out[reason] = _count(found & used, table)
        used &= ~found
    return read, left_out, used


def _count(found: Flags, table: Table) -> int:
    return round(table.tally.rows[found].sum()) if table.tally else int(np.count_nonzero(found))


def _among(levels: Levels, keep: Indices | None) -> Levels:
    if keep is None:
        return levels
    present, codes = rank(levels.codes.take(keep))
    return Levels(codes, tuple(levels.names[place] for place in present))


def _check_levels(
    name: str, levels: Levels, what: str, most: int, left_out: Mapping[str, int]
) -> None:
    count = len(levels.names)
    if count > most:
        raise InputError(
            f"{name!r} has {count:,} different values, and the limit is {most} {what}s. Pool them "
            f"with `recode`{', or choose some with `groups`' if what == 'group' else ''}."
        )
    if count < 2:
        lost = ", ".join(_rows_with(why, rows) for why, rows in left_out.items() if rows)
        if not count:
            raise InputError(f"No rows are left to audit: the table has {lost}.")
        raise InputError(
            f"{name!r} has only one {what}, {listed(levels.names)}"
            f"{f', after leaving out {lost}' if lost else ''}. An audit needs at least two."
        )


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _rows_with(reason: str, count: int) -> str:
    return f"{_rows(count)} with {_REASONS[reason]}"
