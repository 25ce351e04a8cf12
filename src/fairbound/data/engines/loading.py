"""Plan a table from a sample, and count it inside its engine."""

from dataclasses import replace

import narwhals as nw
import numpy as np

from fairbound.data.bins import width_edges
from fairbound.data.cells.columns import read_column
from fairbound.data.coding import Batch, code_rows
from fairbound.data.dataset import Dataset, TooManyCountsError, plan_table
from fairbound.data.engines.adapters import LazyTable
from fairbound.data.engines.passes import Keys, Passes
from fairbound.data.engines.sampling import choose_rates, draw
from fairbound.data.identifiers import least_distinct
from fairbound.data.options import Options
from fairbound.data.plan import NESTED, Plan
from fairbound.data.population import favorable_label, read_population
from fairbound.data.predictions import read_models
from fairbound.data.roles import Predictions, Roles, assign_roles, numeric_points
from fairbound.data.sources.table import Table
from fairbound.errors import InputError

# What may be collected from an engine. A sample is a quarter of that.
MOST_ROWS, MOST_CELLS = 2_000_000, 40_000_000
PLANNING_ROWS = 50_000
_MOST_STRATA = 100_000
# The factor in precision that a sample may lose by drawing equal rows together.
_CLUSTERING = 16


def load_lazy(lazy: LazyTable, options: Options, predictions: Predictions) -> Dataset:
    """A table no larger than its sample would be is that sample. Any other stays where it is."""
    roles = assign_roles(lazy.names, options, predictions, lazy.decimal)
    passes = _passes(lazy, roles)
    counted, hashes = passes.census(_MOST_STRATA)
    census = read_population(counted, passes.roles, options)
    if counted.length > _MOST_STRATA:
        raise InputError(
            f"The label and sensitive columns have over {_MOST_STRATA:,} combinations of values. "
            "Pool them in the table itself."
        )
    if census.read <= _most_collected(lazy, len(lazy.names), census.read, options):
        return _collected(passes, roles, options)

    nested = [name for name in roles.candidates if lazy.dtypes[name].is_nested()]
    roles = replace(passes.roles, candidates=tuple(n for n in roles.candidates if n not in nested))
    names = [*roles.reserved(), *roles.candidates]
    room = _room(len(names))
    sizes = census.totals(np.arange(len(census), dtype=np.int32), len(census), "rows")
    size = min(room // 4, _most_collected(lazy, len(names), census.read, options))
    counting = options.estimator == "counts"
    sample, variety, whole = draw(
        passes,
        names,
        choose_rates(hashes[census.keep], sizes, size),
        # To settle types and bins, a sample need be worth no more than a small one.
        clustering=_CLUSTERING * (max(size / PLANNING_ROWS, 1) if counting else 1),
        room=0 if lazy.engine.remote else room,
        seed=options.seed,
    )
    favorable = favorable_label(census, options)
    # However many people a sampled row stands for, it is one observation.
    as_sample = replace(options, weight_kind="survey", favorable=census.labels[favorable])
    planned = plan_table(sample, roles, as_sample)
    plan = _with_true_ranges(planned, passes) if options.binning == "width" else planned.plan
    plan = replace(plan, left_out={**plan.left_out, **dict.fromkeys(nested, NESTED)})

    def count() -> Batch:
        table = whole or _count(passes, plan, planned, max(variety - sample.length, 1))
        return _read_counts(table, plan, roles, options, favorable)

    notice = (
        f"The table stays in {lazy.engine.name}. Counts cover every row. Column types, bins, "
        f"diagnostics and fitted models use a stratified sample of {sample.length:,} rows."
    )
    unread = [f"Left out {name!r} ({NESTED})." for name in nested]
    warnings = (*lazy.notes, *census.notes, *plan.notes, *unread, notice)
    return replace(
        planned, options=options, plan=plan, census=census, warnings=warnings, count=count
    )


def _room(columns: int) -> int:
    return min(MOST_ROWS, max(MOST_CELLS // columns, MOST_ROWS // 20))


def _most_collected(lazy: LazyTable, columns: int, rows: int, options: Options) -> int:
    """Only a sample leaves a cluster. Counting needs just a small one, to settle types and bins."""
    if not lazy.engine.remote:
        return _room(columns)
    sample = _room(columns) // 4
    return min(sample, PLANNING_ROWS, rows // 4 + 1) if options.estimator == "counts" else sample


def _collected(passes: Passes, roles: Roles, options: Options) -> Dataset:
    dataset, engine = plan_table(passes.whole(), roles, options), passes.lazy.engine
    if not engine.remote:
        return dataset
    notice = (
        f"The sample taken from {engine.name} holds all {dataset.census.read:,} rows, since the "
        'table is small. With estimator="counts", the table stays there.'
    )
    return replace(dataset, warnings=(*dataset.warnings, notice))


def _passes(lazy: LazyTable, roles: Roles) -> Passes:
    """A label or sensitive column that is cut at numbers is binned from the first pass on."""
    strata, readings = {}, dict(roles.readings)
    for name, dtype in lazy.dtypes.items():
        # Binning widens a 32-bit float, so the counts no longer show that it was one.
        readings[name] = replace(readings[name], single=dtype == nw.Float32)
    for name in (roles.label, *roles.sensitive):
        if points := numeric_points(roles.cuts.get(name, ())):
            reading = readings[name]
            readings[name] = replace(reading, decimal=reading.decimal or reading.usual_decimal)
        strata[name] = (readings[name], np.array(points) if points else None)
    return Passes(lazy, replace(roles, readings=readings), strata)


def _with_true_ranges(planned: Dataset, passes: Passes) -> Plan:
    """Bins of equal width span the whole table's range, of which a sample sees only part."""
    plan, cuts = planned.plan, planned.roles.cuts
    readings = {
        feature.name: feature.reading
        for feature in plan.features
        if feature.edges is not None and feature.name not in cuts and not feature.reading.recode
        if feature.reading.kind == "number"
    }
    edges = {}
    for name, ends in (passes.ranges(readings) if readings else {}).items():
        seen = [*planned.batch.columns[name].numbers[[0, -1]], *(e for e in ends if e is not None)]
        single = readings[name].single
        edges[name] = width_edges(min(seen), max(seen), planned.options.bins, single=single)
    features = (replace(f, edges=edges.get(f.name, f.edges)) for f in plan.features)
    return replace(plan, features=tuple(features))


def _count(passes: Passes, plan: Plan, planned: Dataset, undrawn: float) -> Table:
    roles = planned.roles
    beside = [name for name, role in roles.reserved().items() if role == "prediction"]
    keys: Keys = {
        **{feature.name: (feature.reading, feature.edges) for feature in plan.features},
        **{name: (roles.readings[name], None) for name in (*beside, plan.unit) if name},
    }
    room = _room(len(keys) + len(passes.strata))
    if _least_cells(planned, plan, undrawn) <= room:
        table = passes.count(keys, room)
        if table.length <= room:
            return table
    raise TooManyCountsError(
        f"Once binned, the table still has over {room:,} different rows, which is too many to "
        'collect. Use estimator="crossfit", which fits a sample; or count fewer `features` or '
        "`bins`, with no `unit` and no probabilities."
    )


def _least_cells(planned: Dataset, plan: Plan, undrawn: float) -> float:
    """A low estimate of the table's distinct binned rows.

    Equal rows are drawn as one, so `undrawn` counts the distinct rows that the sample lacks.
    """
    seen = code_rows(planned.batch, plan, planned.favorable, binned=True).people
    return least_distinct(seen, undrawn)


def _read_counts(table: Table, plan: Plan, roles: Roles, options: Options, favorable: int) -> Batch:
    population = read_population(table, roles, options)
    readings = {feature.name: feature.reading for feature in plan.features}
    readings |= {plan.unit: roles.readings[plan.unit]} if plan.unit else {}
    columns = {name: read_column(table[name], r, population.keep) for name, r in readings.items()}
    return Batch(population, columns, read_models(table, roles, population, favorable))
