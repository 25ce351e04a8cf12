"""Apply a plan to rows in memory: code each column, then sort and merge the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Indices
from fairbound.data.bins import cut
from fairbound.data.cells.values import Values
from fairbound.data.identifiers import unit_codes
from fairbound.data.plan import Feature, Plan
from fairbound.data.population import Population
from fairbound.data.predictions import Model
from fairbound.data.ranks import rank, rank_rows
from fairbound.data.rows import Column, Rows

MISSING_LEVEL = "(missing)"


@dataclass(frozen=True, eq=False)
class Batch:
    """Typed rows in memory: a whole table, a sample, or an engine's counts."""

    population: Population
    columns: Mapping[str, Values]
    models: Mapping[str, Model]


@dataclass(frozen=True, eq=False)
class _Coder:
    """`level_of[value]` is the level of each of a column's values, or None if it is the value."""

    name: str
    values: Values
    level_of: Codes | None
    levels: tuple[str, ...]

    def key(self, *, binned: bool) -> tuple[Codes, int]:
        if binned and self.level_of is not None:
            return self.level_of.take(self.values.index), len(self.levels) + 1
        return self.values.index, self.values.distinct + 1

    def column(self, rows: Indices, *, binned: bool, coarse: bool) -> Column:
        values = self.values
        index = values.index.take(rows)
        codes = index if self.level_of is None else self.level_of.take(index)
        missing = len(self.levels) if codes.max() == len(self.levels) else None
        levels = self.levels if missing is None else (*self.levels, MISSING_LEVEL)
        numbers = None if binned or values.kind == "category" else values.per_row(index)
        return Column(self.name, codes, levels, missing, numbers, coarse)


def code_rows(batch: Batch, plan: Plan, favorable: int, *, binned: bool) -> Rows:
    """Merge the rows that are equal, once `binned` or as they are, and order them by content."""
    population = batch.population
    coders = [_coder(feature, batch.columns[feature.name]) for feature in plan.features]
    unit = None if plan.unit is None else _units(batch, coders, plan.unit)
    entry, rows = rank_rows(_keys(batch, coders, unit, binned=binned), len(population))
    weight = population.totals(entry, len(rows))
    people, squared_weight = (
        weight.copy() if population.tally is None else population.totals(entry, len(rows), of)
        for of in ("people", "squared_weight")
    )
    return Rows(
        columns=tuple(
            coder.column(rows, binned=binned, coarse=feature.coarse)
            for coder, feature in zip(coders, plan.features, strict=True)
        ),
        players=plan.players,
        group=population.group.take(rows),
        label=population.label.take(rows),
        groups=population.groups,
        labels=population.labels,
        favorable=favorable,
        weight=weight,
        people=people,
        squared_weight=squared_weight,
        unit=None if unit is None else unit.take(rows),
        predictions={name: model.probabilities(rows) for name, model in batch.models.items()},
    )


def _coder(feature: Feature, values: Values) -> _Coder:
    if feature.edges is None:
        return _Coder(feature.name, values, None, tuple(values.names()))
    bins, names = cut(values, feature.edges)
    others = np.arange(len(names), len(names) + len(values.words) + 1, dtype=np.int32)
    return _Coder(feature.name, values, np.append(bins, others), (*names, *values.words))


def _keys(
    batch: Batch, coders: list[_Coder], unit: Codes | None, *, binned: bool
) -> Iterator[tuple[Codes, int]]:
    """What orders the rows. Predictions come last, so that they do not move the other rows."""
    population = batch.population
    yield from (coder.key(binned=binned) for coder in coders)
    yield population.stratum, len(population.groups) * len(population.labels)
    if unit is not None:
        yield unit, int(unit.max()) + 1
    for model in batch.models.values():
        yield from ((values.index, values.distinct + 1) for values in model.columns)


def _units(batch: Batch, coders: list[_Coder], name: str) -> Codes:
    values = batch.columns[name]
    if values.present == len(values.index):
        return values.index
    content, _ = rank_rows(_keys(batch, coders, None, binned=False), len(values.index))
    return rank(unit_codes(values, content))[1]
