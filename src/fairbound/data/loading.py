"""From whatever the user passed to a `Dataset`."""

from dataclasses import replace

from fairbound.data.coding import Batch
from fairbound.data.dataset import Dataset
from fairbound.data.options import Options
from fairbound.data.plan import make_plan, read_columns
from fairbound.data.population import favorable_label, read_population
from fairbound.data.predictions import read_models
from fairbound.data.roles import Predictions, assign_roles
from fairbound.data.sources.files import find_files, read_files
from fairbound.data.sources.frames import open_frame
from fairbound.data.sources.table import Table


def load(data: object, options: Options, *, predictions: Predictions = ()) -> Dataset:
    """Read a file or frame, and plan its columns."""
    files = find_files(data)
    table = open_frame(data, options) if files is None else read_files(files, options)
    return replace(
        _load_table(table, options, predictions), paths=tuple(f.path for f in files or ())
    )


def _load_table(table: Table, options: Options, predictions: Predictions) -> Dataset:
    roles = assign_roles(table.names, options, predictions, table.decimal)
    population = read_population(table, roles, options)
    favorable = favorable_label(population, options)
    models = read_models(table, roles, population, favorable)
    columns = read_columns(table, roles, population)
    plan = make_plan(columns, roles, population, options)
    warnings = (*table.notes, *population.notes, *plan.notes)
    batch = Batch(population, columns, models)
    return Dataset(options, roles, plan, population, favorable, batch, warnings)
