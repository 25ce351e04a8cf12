"""The passes that an engine makes over all the rows, each of which returns a small table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from fairbound.arrays import Floats
from fairbound.data.cells.columns import as_arrow, as_numpy
from fairbound.data.cells.values import Reading
from fairbound.data.engines.adapters import Frame, LazyTable, aliases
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

    def with_strata(self, frame: Frame) -> Frame:
        """`frame` with a column `stratum`: a hash of each row's label, group and weight class."""
        keyed, keys = self._with_keys(frame, self.strata)
        hashed = self.lazy.hashed(keyed, keys, "stratum", 0)
        return hashed.select("stratum", *frame.collect_schema().names())

    def distinct(self, frame: Frame, columns: Sequence[str]) -> Frame:
        """The different rows of `columns`, each with its `stratum` and its number of `copies`."""
        if self.lazy.engine.keeps_hashes:
            return self.with_strata(frame.group_by(*columns).agg(copies=nw.len()))
        return self.with_strata(frame).group_by("stratum", *columns).agg(copies=nw.len())

    def census(self, most: int) -> tuple[Table, Any]:
        """The rows in each stratum, and each stratum's hash. There are `most` + 1 at the most."""
        lazy = self.lazy
        if lazy.engine.keeps_hashes:
            strata = lazy.hashed(*self._grouped(lazy.frame, self.strata), "stratum", 0)
        else:
            strata, _ = self._grouped(self.with_strata(lazy.frame), self.strata, "stratum")
        counted = lazy.collect(strata.head(most + 1))
        return self._tallied(counted, self.strata), as_numpy(counted["stratum"])

    def count(self, keys: Keys, most: int) -> Table:
        """The rows in each combination of the strata and `keys`, cut off after `most` + 1."""
        keys = {**self.strata, **keys}
        grouped, _ = self._grouped(self.lazy.frame, keys)
        return self._tallied(self.lazy.collect(grouped.head(most + 1)), keys)

    def whole(self) -> Table:
        """Every row. A cluster sends equal rows once, with their number."""
        lazy, frame = self.lazy, self.lazy.frame
        if not lazy.engine.remote or any(dtype.is_nested() for dtype in lazy.dtypes.values()):
            return self.table(lazy.collect(frame), lazy.names)
        merged = lazy.collect(frame.group_by(aliases(len(lazy.names))).agg(copies=nw.len()))
        each = np.repeat(np.arange(merged.num_rows), as_numpy(merged["copies"]))
        return self.table(merged.take(as_arrow(each)), lazy.names)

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
        return as_number(self.lazy.alias(name), self.lazy.dtypes[name], reading)

    def _with_keys(self, frame: Frame, keys: Keys) -> tuple[Frame, list[str]]:
        """`frame` with the shrunken columns, and their names. Each has a k before its alias."""
        numbers, shrunk = {}, {}
        for name, (reading, edges) in keys.items():
            alias = self.lazy.alias(name)
            if edges is not None and reading.kind == "number":
                # A step of its own, or each comparison would read the text again.
                numbers[f"n{alias}"] = self._number(name, reading)
            columns = nw.col(alias), nw.col(f"n{alias}")
            shrunk[f"k{alias}"] = binned(*columns, self.lazy.dtypes[name], reading, edges)
        if (weight := self.roles.weight) is not None:
            numbers["weight"] = self._number(weight, self.roles.readings[weight])
            shrunk[f"k{self.lazy.alias(weight)}"] = weight_class(nw.col("weight"))
        frame = frame.with_columns(**numbers) if numbers else frame
        return frame.with_columns(**shrunk), list(shrunk)

    def _grouped(self, frame: Frame, keys: Keys, *beside: str) -> tuple[Frame, list[str]]:
        """The totals for each combination of the shrunken columns, and those columns' names."""
        frame, shrunk = self._with_keys(frame, keys)
        columns = {key.removeprefix("k"): nw.col(key) for key in shrunk}
        weight = nw.col("weight")
        sums = {} if self.roles.weight is None else {"weight": weight, "squares": weight * weight}
        totals = {total: nw.col(total).sum() for total in sums}
        grouped = frame.select(*beside, **columns, **sums).group_by(*beside, *columns)
        return grouped.agg(copies=nw.len(), **totals), list(columns)

    def _tallied(self, counted: Any, keys: Keys) -> Table:
        rows = as_numpy(counted["copies"]).astype(np.float64)
        if self.roles.weight is None:
            return self.table(counted, list(keys), Tally(rows, rows, rows, rows))
        tally = Tally(rows, as_numpy(counted["weight"]), rows, as_numpy(counted["squares"]))
        return self.table(counted, [*keys, self.roles.weight], tally)
