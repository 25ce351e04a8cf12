"""The passes that an engine makes over all the rows, each of which returns a small table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np

from fairbound.arrays import Floats
from fairbound.data.cells.columns import as_numpy
from fairbound.data.cells.values import Reading
from fairbound.data.engines.adapters import Frame, LazyTable
from fairbound.data.engines.keys import LARGEST, as_number, binned, weight_class
from fairbound.data.roles import Roles
from fairbound.data.sources.table import Table, Tally

# How to shrink each named column before grouping: its reading, and its edges if it has any.
Keys = Mapping[str, tuple[Reading, Floats | None]]


@dataclass(frozen=True, eq=False)
class Passes:
    """`strata` are the keys of the label and sensitive columns."""

    lazy: LazyTable
    roles: Roles
    strata: Keys

    @cached_property
    def dtypes(self) -> dict[str, Any]:
        """The engine's type of each column."""
        return dict(zip(self.lazy.names, self.lazy.frame.collect_schema().dtypes(), strict=True))

    def with_strata(self) -> Frame:
        """The table with a column `stratum`: a hash of each row's label, group and weight class."""
        keys = self._keys(self.strata, prefix="k")
        frame = self.lazy.hashed(self.lazy.frame.with_columns(**keys), list(keys), "stratum", 0)
        return frame.drop(*keys)

    def census(self, most: int) -> tuple[Table, Any]:
        """The rows in each stratum, and each stratum's hash. There are `most` + 1 at the most."""
        counted = self._count(self.with_strata(), self.strata, most, ["stratum"])
        return self._tallied(counted, self.strata), as_numpy(counted["stratum"])

    def count(self, keys: Keys, most: int) -> Table:
        """The rows in each combination of the strata and `keys`, cut off after `most` + 1."""
        keys = {**self.strata, **keys}
        return self._tallied(self._count(self.lazy.frame, keys, most, []), keys)

    def ranges(self, readings: Mapping[str, Reading]) -> dict[str, tuple[float, float]]:
        """The least and greatest finite number of each column."""
        numbers = {self.lazy.alias(name): self._number(name, r) for name, r in readings.items()}
        finite = {key: nw.when(x.abs() <= LARGEST).then(x) for key, x in numbers.items()}
        ends = self.lazy.frame.select(**finite).select(
            nw.all().min().name.prefix("low_"), nw.all().max().name.prefix("high_")
        )
        found = self.lazy.collect(ends).to_pylist()[0]
        return {
            name: (found[f"low_{key}"], found[f"high_{key}"])
            for name, key in zip(readings, numbers, strict=True)
        }

    def table(self, collected: Any, names: Sequence[str], tally: Tally | None = None) -> Table:
        """Collected columns, under their own names again."""
        lazy = self.lazy
        return Table(
            tuple(names),
            collected.num_rows,
            lambda place: collected[lazy.alias(names[place])],
            lazy.notes,
            lazy.decimal,
            tally,
        )

    def _number(self, name: str, reading: Reading) -> nw.Expr:
        return as_number(self.lazy.alias(name), self.dtypes[name], reading)

    def _keys(self, keys: Keys, prefix: str = "") -> dict[str, nw.Expr]:
        alias, weight = self.lazy.alias, self.roles.weight
        shrunk = {name: binned(alias(name), self.dtypes[name], *key) for name, key in keys.items()}
        if weight is not None:
            shrunk[weight] = weight_class(self._number(weight, self.roles.readings[weight]))
        return {prefix + alias(name): expression for name, expression in shrunk.items()}

    def _count(self, frame: Frame, keys: Keys, most: int, beside: list[str]) -> Any:
        columns, sums = self._keys(keys), {}
        if (name := self.roles.weight) is not None:
            weight = self._number(name, self.roles.readings[name])
            sums = {"weight": weight, "squares": weight * weight}
        totals = {total: nw.col(total).sum() for total in sums}
        grouped = frame.select(*beside, **columns, **sums).group_by(*beside, *columns)
        return self.lazy.collect(grouped.agg(copies=nw.len(), **totals).head(most + 1))

    def _tallied(self, counted: Any, keys: Keys) -> Table:
        rows = as_numpy(counted["copies"]).astype(np.float64)
        if self.roles.weight is None:
            return self.table(counted, list(keys), Tally(rows, rows, rows, rows))
        tally = Tally(rows, as_numpy(counted["weight"]), rows, as_numpy(counted["squares"]))
        return self.table(counted, [*keys, self.roles.weight], tally)
