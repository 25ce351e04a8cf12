"""The column plan: which columns are features, how each is read, and where its bins lie.

The plan is made from rows in memory, which are the whole table or a sample of it. It names no
engine: `coding` applies it to arrays, and `engines.keys` turns it into expressions.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from fairbound.arrays import Floats
from fairbound.data.bins import bin_sizes, given_edges, quantile_edges, width_edges
from fairbound.data.cells.columns import read_column
from fairbound.data.cells.values import Reading, Values
from fairbound.data.families import name_players, one_hot_families
from fairbound.data.identifiers import find_unit, why_no_feature
from fairbound.data.options import Options
from fairbound.data.population import Population
from fairbound.data.roles import Roles
from fairbound.data.sources.table import Table
from fairbound.errors import InputError, listed

NESTED = "lists or records"


@dataclass(frozen=True, eq=False)
class Feature:
    """A feature without `edges` keeps its values apart. If `coarse`, some bin holds several."""

    name: str
    reading: Reading
    edges: Floats | None
    coarse: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """`left_out` gives the reason for each column that has no role."""

    features: tuple[Feature, ...]
    players: Mapping[str, tuple[int, ...]]
    unit: str | None
    left_out: Mapping[str, str]
    notes: tuple[str, ...]


def read_columns(table: Table, roles: Roles, population: Population) -> dict[str, Values]:
    """Type each column that may be a feature or the unit."""
    skipped = {name for name in roles.reserved() if name != roles.unit}
    # A person's id matters even when it is no feature, since their rows must share a fold.
    wanted = set(table.names if roles.unit is None else (*roles.candidates, roles.unit)) - skipped
    return {
        name: read_column(table.column(place), roles.readings[name], population.keep)
        for place, name in enumerate(table.names)
        if name in wanted
    }


def make_plan(
    columns: Mapping[str, Values], roles: Roles, population: Population, options: Options
) -> Plan:
    """Decide what becomes of each column."""
    insisted = set() if options.chooses_features else set(roles.candidates)
    insisted |= {*roles.cuts, *(n for members in (roles.families or {}).values() for n in members)}
    suspects = [name for name in columns if name not in insisted]
    unit = roles.unit or find_unit(columns, suspects, population)
    unfit = {
        name: reason
        for name in roles.candidates
        if name != unit
        and (reason := _why_unfit(name, columns[name], population, name in insisted))
    }
    kept = {name: columns[name] for name in roles.candidates if name != unit and name not in unfit}
    if not kept:
        beyond = f" Left out: {_with_reasons(unfit)}. Name any in `features`." if unfit else ""
        raise InputError(f"The table has no feature columns to audit.{beyond}")
    families = roles.families
    if families is None:
        families = one_hot_families(kept) if options.chooses_features else {}

    notes = [note for name, values in kept.items() for note in _column_notes(name, values)]
    if unfit:
        notes.append(f"Left out {_with_reasons(unfit)}. To keep text or an id, use `features`.")
    if unit != roles.unit:
        notes.append(f"Rows with the same {unit!r} are taken to be one person (`unit`).")
    if families and roles.families is None:
        notes.append(f"Each one-hot family counts as one column (`families`): {listed(families)}.")
    features = [
        _feature(name, values, _edges(name, values, roles, population, options))
        for name, values in kept.items()
    ]
    with_role = {*kept, *roles.reserved(), unit}
    left_out = {
        name: unfit.get(name, "excluded" if name in roles.excluded else "not among `features`")
        for name in roles.readings
        if name not in with_role
    }
    return Plan(tuple(features), name_players(list(kept), families), unit, left_out, tuple(notes))


def _why_unfit(name: str, values: Values, population: Population, insisted: bool) -> str | None:
    if values.kind == "nested":
        return NESTED
    return None if insisted else why_no_feature(name, values, population)


def _with_reasons(unfit: Mapping[str, str]) -> str:
    return ", ".join(f"{name!r} ({reason.partition(':')[0]})" for name, reason in unfit.items())


def _column_notes(name: str, values: Values) -> list[str]:
    """These never quote a cell, since they go into a report that others read."""
    notes = [f"{name!r} {note}" for note in values.notes]
    if values.kind != "category" and values.words:
        strays = int(values.counts[len(values.numbers) : -1].sum())
        notes.append(
            f"{name!r} holds {values.kind}s, but something else in {strays:,} of its rows. Each "
            "such value is a level of its own; mend it with `recode` or `missing`."
        )
    return notes


def _feature(name: str, values: Values, edges: Floats | None) -> Feature:
    coarse = edges is not None and bool((bin_sizes(values, edges) > 1).any())
    return Feature(name, values.reading, edges, coarse)


def _edges(
    name: str, values: Values, roles: Roles, population: Population, options: Options
) -> Floats | None:
    if name in roles.cuts:
        return given_edges(name, roles.cuts[name], values)
    numbers = values.numbers
    if options.binning == "none" or len(numbers) <= options.bins:
        return None
    if options.binning == "width":
        return width_edges(numbers[0], numbers[-1], options.bins, single=values.reading.single)
    mass = population.totals(values.index, len(numbers))[: len(numbers)]
    return quantile_edges(numbers, mass, options.bins, single=values.reading.single)
