"""Read the columns that hold a model's decisions or probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.data.cells.columns import read_names
from fairbound.data.cells.values import Values
from fairbound.data.levels import place_of
from fairbound.data.population import MOST_LABELS, Population
from fairbound.data.roles import Roles
from fairbound.data.sources.table import Table
from fairbound.errors import InputError, listed

# Probabilities rounded to two decimals sum to 1 only this nearly.
_ROUNDING = 0.05


@dataclass(frozen=True, eq=False)
class Model:
    """Each of the `columns` adds `shares[its index, label]` to a row's probabilities."""

    columns: tuple[Values, ...]
    shares: tuple[Floats, ...]

    def probabilities(self, rows: Indices) -> Floats:
        """The probability of each label, as [row, label]."""
        parts = zip(self.columns, self.shares, strict=True)
        total: Floats = np.sum([shares[values.index[rows]] for values, shares in parts], axis=0)
        return total / total.sum(axis=1, keepdims=True) if len(self.columns) > 1 else total


def read_models(
    table: Table, roles: Roles, population: Population, favorable: int
) -> dict[str, Model]:
    """Read and check each model's predictions for the rows that are used."""

    def read(name: str) -> Values:
        recode = roles.readings[name].recode or roles.readings[roles.label].recode
        reading = roles.readings[name]
        values = read_names(table[name], reading, population.keep)
        if recode and not reading.recode and _is_decision(values, [*recode, *population.labels]):
            values = read_names(table[name], replace(reading, recode=recode), population.keep)
        if gaps := round(population.totals(values.index, values.distinct + 1, "rows")[-1]):
            raise InputError(
                f"The prediction {name!r} is missing in {gaps:,} of the rows. "
                "Fill the gaps, or take those rows out of the table."
            )
        return values

    return {
        model: _from_one_column(columns, read(columns), population.labels, favorable)
        if isinstance(columns, str)
        else _from_each_label(model, {n: read(n) for n in columns.values()}, columns, population)
        for model, columns in roles.models.items()
    }


def _is_decision(values: Values, labels: list[str] | tuple[str, ...]) -> bool:
    few = values.distinct <= 10 * MOST_LABELS
    return few and all(place_of(name, labels) is not None for name in values.names())


def _from_one_column(name: str, values: Values, labels: tuple[str, ...], favorable: int) -> Model:
    if _is_decision(values, labels):
        places = [place_of(word, labels) or 0 for word in values.names()]
        return Model((values,), (np.eye(len(labels))[places],))
    chances = _chances(name, values, labels)
    if len(labels) > 2:
        raise InputError(
            f"The prediction {name!r} is one probability, but there are {len(labels)} labels. Give "
            f"a column of decisions, or one probability for each label in columns such as "
            f"{f'model_{labels[0]}'!r}, and then name 'model'."
        )
    shares = np.column_stack([chances, 1 - chances] if favorable == 0 else [1 - chances, chances])
    return Model((values,), (shares,))


def _from_each_label(
    model: str, read: Mapping[str, Values], columns: Mapping[str, str], population: Population
) -> Model:
    labels = population.labels
    by_place = {place_of(label, labels): name for label, name in columns.items()}
    if len(columns) != len(labels) or set(by_place) != set(range(len(labels))):
        raise InputError(
            f"The prediction {model!r} has probabilities for {listed(columns)}, "
            f"but the labels are {listed(labels)}."
        )
    names = [by_place[place] for place in range(len(labels))]
    shares = [
        np.outer(_chances(name, read[name], labels), row)
        for name, row in zip(names, np.eye(len(labels)), strict=True)
    ]
    total = np.sum([read[name].per_row() for name in names], axis=0)
    if np.abs(total - 1).max() > _ROUNDING:
        raise InputError(f"The probabilities in {listed(names)} do not sum to 1 in every row.")
    return Model(tuple(read[name] for name in names), tuple(shares))


def _chances(name: str, values: Values, labels: tuple[str, ...]) -> Floats:
    if values.words or values.kind != "number":
        unknown = [
            word for word in values.words or values.names() if place_of(word, labels) is None
        ]
        raise InputError(
            f"The prediction {name!r} holds {listed(unknown[:3])}, which is neither a probability "
            f"nor one of the labels, {listed(labels)}. Rename its values with `recode`."
        )
    lowest, highest = values.numbers[[0, -1]].tolist()
    if lowest < 0 or highest > 1:
        raise InputError(
            f"The prediction {name!r} runs from {lowest:g} to {highest:g}, so it holds neither "
            f"probabilities, which lie in [0, 1], nor only the labels, {listed(labels)}."
        )
    return values.numbers
