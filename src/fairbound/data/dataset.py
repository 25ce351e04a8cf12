"""A table that has been read and planned."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairbound.arrays import Floats
from fairbound.data.bins import cut
from fairbound.data.coding import Batch, code_rows
from fairbound.data.disclosure import FEWEST_SHOWN, Withheld, people_counted, too_few
from fairbound.data.options import Options
from fairbound.data.plan import Feature, Plan, make_plan, read_columns
from fairbound.data.population import Population, favorable_label, read_population
from fairbound.data.predictions import read_models
from fairbound.data.roles import Roles
from fairbound.data.rows import Rows
from fairbound.data.sources.table import Table
from fairbound.errors import InputError


class TooManyCountsError(InputError):
    """A table that stays in its engine has more distinct binned rows than can be collected."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """`batch` holds all the rows, unless there is a way to `count` them inside an engine.

    Then it is a sample. `census` always speaks for the whole table.
    """

    options: Options
    roles: Roles
    plan: Plan
    census: Population
    favorable: int
    batch: Batch
    warnings: tuple[str, ...]
    paths: tuple[Path, ...] = ()
    count: Callable[[], Batch] | None = None

    @property
    def sampled(self) -> bool:
        """Whether `rows()` is a stratified sample, weighted up to the whole table."""
        return self.count is not None

    def rows(self) -> Rows:
        """The rows with their numbers. Only rows that are equal in every way are merged."""
        return self._rows

    def counts(self) -> Rows:
        """All the rows, never a sample, merged where they are equal once binned."""
        return self._counts

    @cached_property
    def _rows(self) -> Rows:
        return self._code(self.batch, binned=False)

    @cached_property
    def _counts(self) -> Rows:
        return self._code(self.batch if self.count is None else self.count(), binned=True)

    def _code(self, batch: Batch, *, binned: bool) -> Rows:
        rows = code_rows(batch, self.plan, self.favorable, binned=binned)
        # A sample may favour another spelling of a name.
        return replace(rows, groups=self.census.groups, labels=self.census.labels)

    def sizes(self, of: str) -> Floats:
        """The whole table's `rows`, `people` or `weight` in each [group, label]."""
        census = self.census
        shape = (len(census.groups), len(census.labels))
        return census.totals(census.stratum, shape[0] * shape[1], of).reshape(shape)

    @cached_property
    def withheld(self) -> Withheld:
        """The groups and labels that no result may describe."""
        groups, labels = self.census.groups, self.census.labels
        if self.plan.unit is None:
            people = self.sizes("people")
            by_group, by_label = people.sum(axis=1), people.sum(axis=0)
        else:
            rows = self.rows()
            by_group, by_label = (
                np.bincount(codes, people_counted(rows, codes, len(names)), len(names))
                for codes, names in ((rows.group, groups), (rows.label, labels))
            )
        return Withheld(too_few(groups, by_group), too_few(labels, by_label))

    def describe(self) -> dict[str, Any]:
        """What was read and what became of it, as plain JSON values. It quotes no feature value."""
        census, roles, plan = self.census, self.roles, self.plan
        drawn = self.batch.population.tally
        return {
            "rows": {
                "read": census.read,
                "used": census.read - sum(census.left_out.values()),
                "left_out": dict(census.left_out),
                "sampled": round(drawn.people.sum()) if self.sampled and drawn else None,
            },
            "label": roles.label,
            "sensitive": list(roles.sensitive),
            "groups": list(census.groups),
            "labels": list(census.labels),
            "favorable": census.labels[self.favorable],
            "favorable_named": self.options.favorable is not None,
            "sizes": {of: self._describe_sizes(of) for of in ("rows", "people", "weight")},
            "withheld": {kind: list(names) for kind, names in vars(self.withheld).items()},
            "weight": roles.weight,
            "weight_kind": None if roles.weight is None else self.options.weight_kind or "survey",
            "unit": plan.unit,
            "players": {
                player: [plan.features[place].name for place in places]
                for player, places in plan.players.items()
            },
            "columns": self._describe_columns(),
        }

    def _describe_sizes(self, of: str) -> list[list[float | None] | None]:
        census, withheld = self.census, self.withheld
        sizes = self.sizes(of).astype(object)
        sizes[:, [label in withheld.labels for label in census.labels]] = None
        by_group = zip(census.groups, sizes.tolist(), strict=True)
        return [None if group in withheld.groups else own for group, own in by_group]

    def _describe_columns(self) -> dict[str, dict[str, Any]]:
        roles = self.roles.reserved() | ({self.plan.unit: "unit"} if self.plan.unit else {})
        types = {name: values.kind for name, values in self.batch.columns.items()}
        types |= dict.fromkeys((self.roles.label, *self.roles.sensitive), "category")
        types |= {self.roles.weight: "number"} if self.roles.weight else {}
        columns: dict[str, dict[str, Any]] = {
            name: {"role": roles.get(name, "left_out"), "type": types.get(name)}
            for name in self.roles.readings
        }
        for name, reason in self.plan.left_out.items():
            columns[name]["reason"] = reason
        for feature in self.plan.features:
            columns[feature.name].update(role="feature", **self._describe_bins(feature))
        return columns

    def _describe_bins(self, feature: Feature) -> dict[str, Any]:
        """The edges take the form of `cuts`, and are left out if they pin down a few people."""
        if feature.edges is None:
            return {}
        values, edges = self.batch.columns[feature.name], feature.edges.tolist()
        described = {"bins": len(edges) + 1}
        if feature.name not in self.roles.cuts:
            headcount = "rows" if self.sampled else "people"
            bins, _ = cut(values, feature.edges)
            people = self.batch.population.totals(values.index, len(bins), headcount)
            if np.bincount(bins, people[: len(bins)]).min() < FEWEST_SHOWN:
                return described
        spelt = list(map(values.spell, edges)) if values.kind == "date" else edges
        return {**described, "edges": spelt}

    def fingerprint(self) -> dict[str, str]:
        """A SHA-256 digest that tells this data from other data, and what it is a digest `of`."""
        if not self.paths:
            of = "the sampled rows" if self.sampled else "the rows and columns used"
            return {"sha256": _digest_rows(self.rows()), "of": of}
        if self.sampled:
            facts = [(p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in self.paths]
            digest = hashlib.sha256(ascii(facts).encode()).hexdigest()
            return {"sha256": digest, "of": "the names, sizes and dates of the files"}
        of = "the file's bytes" if len(self.paths) == 1 else "the files' bytes, in order"
        return {"sha256": _digest_files(self.paths), "of": of}


def plan_table(table: Table, roles: Roles, options: Options) -> Dataset:
    """Read and plan a table that is in memory."""
    population = read_population(table, roles, options)
    favorable = favorable_label(population, options)
    models = read_models(table, roles, population, favorable)
    columns = read_columns(table, roles, population)
    plan = make_plan(columns, roles, population, options)
    warnings = (*table.notes, *population.notes, *plan.notes)
    batch = Batch(population, columns, models)
    return Dataset(options, roles, plan, population, favorable, batch, warnings)


def _digest_files(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _digest_rows(rows: Rows) -> str:
    names = [rows.groups, rows.labels, [(column.name, column.levels) for column in rows.columns]]
    arrays = [rows.group, rows.label, rows.weight, rows.unit, *rows.predictions.values()]
    arrays += [array for column in rows.columns for array in (column.codes, column.numbers)]
    digest = hashlib.sha256(ascii(names).encode())
    for array in arrays:
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()
