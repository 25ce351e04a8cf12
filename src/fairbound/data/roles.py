"""Match the names in the options to a table's columns, and give each column its role."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairbound.data.cells.numbers import read_number
from fairbound.data.cells.values import Kind, Reading
from fairbound.data.cells.words import folded, spelled
from fairbound.data.options import Cuts, Families, Options
from fairbound.data.sources.table import numbered
from fairbound.errors import InputError, require_known

MOST_COLUMNS = 2000

# Each model is one column, or one column of probabilities for each label.
Predictions = Sequence[str] | Mapping[str, str | Mapping[object, str]]


@dataclass(frozen=True, eq=False)
class Roles:
    """The options, in terms of the table's own column names.

    `candidates` are the columns that may become features. `readings` has every column.
    """

    label: str
    sensitive: tuple[str, ...]
    weight: str | None
    unit: str | None
    models: Mapping[str, str | Mapping[str, str]]
    candidates: tuple[str, ...]
    excluded: tuple[str, ...]
    families: Families | None
    cuts: Cuts
    readings: Mapping[str, Reading]

    def reserved(self) -> dict[str, str]:
        """The role of each column that cannot be a feature."""
        return _reserve(self.label, self.sensitive, self.weight, self.unit, self.models)


class Finder:
    """Finds a column by its exact name, else in any case or spacing, else by its number."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = dict.fromkeys(names)

    def matches(self, wanted: str) -> list[str]:
        if wanted in self.names:
            return [wanted]
        key = folded(numbered(int(wanted) - 1) if wanted.isdecimal() else wanted)
        return [name for name in self.names if folded(name) == key]

    def one(self, wanted: str) -> str:
        found = self.matches(wanted)
        if not found and all(name == numbered(at) for at, name in enumerate(self.names)):
            raise InputError(
                f"There is no column {wanted!r}. The table has no header, so its columns are "
                f"{numbered(0)} to {numbered(len(self.names) - 1)}. Use those names, give your own "
                "with `names` (--names), or say that it has one with header=True (--header)."
            )
        if len(found) != 1:
            require_known("column", wanted, self.names)
        return found[0]

    def several(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """An entry such as "a,b" that is no column's name is a list, as typed in a shell."""
        parts = (
            [entry] if "," not in entry or self.matches(entry) else entry.split(",")
            for entry in wanted
        )
        return tuple(dict.fromkeys(self.one(part) for entry in parts for part in entry))


def assign_roles(
    names: Sequence[str], options: Options, predictions: Predictions, usual_decimal: str
) -> Roles:
    """Check every name in the options against the table's `names`."""
    if not names:
        raise InputError("The table is empty: it has no columns.")
    find = Finder(names)
    label, sensitive = find.one(options.label), find.several(options.sensitive)
    weight = None if options.weight is None else find.one(options.weight)
    unit = None if options.unit is None else find.one(options.unit)
    models = _find_models(predictions, find)
    reserved = _reserve(label, sensitive, weight, unit, models)
    excluded = find.several(options.exclude)
    chosen = None if options.features is None else find.several(options.features)
    for name in chosen or ():
        if name in reserved:
            raise InputError(f"{name!r} is the {reserved[name]} column, so it is not a feature.")
    barred = {*reserved, *excluded}
    candidates = tuple(name for name in chosen or names if name not in barred)
    if len(candidates) > MOST_COLUMNS:
        raise InputError(
            f"The table has {len(candidates):,} feature columns, and the limit is "
            f"{MOST_COLUMNS:,}. Choose some with `features`, or leave some out with `exclude`."
        )
    families = options.families and {k: find.several(v) for k, v in options.families.items()}
    cuts = {find.one(name): points for name, points in (options.cuts or {}).items()}
    readings = _readings(find, options, cuts, usual_decimal)
    return Roles(
        label, sensitive, weight, unit, models, candidates, excluded, families, cuts, readings
    )


def _reserve(
    label: str,
    sensitive: Sequence[str],
    weight: str | None,
    unit: str | None,
    models: Mapping[str, str | Mapping[str, str]],
) -> dict[str, str]:
    claims = [(label, "label"), *((name, "sensitive") for name in sensitive)]
    claims += [(weight, "weight")] if weight is not None else []
    claims += [(unit, "unit")] if unit is not None else []
    for model in models.values():
        columns = [model] if isinstance(model, str) else model.values()
        claims += [(name, "prediction") for name in columns]
    reserved: dict[str, str] = {}
    for name, role in claims:
        if reserved.setdefault(name, role) != role:
            raise InputError(f"{name!r} cannot be both the {reserved[name]} and the {role} column.")
    return reserved


def _find_models(predictions: Predictions, find: Finder) -> dict[str, str | Mapping[str, str]]:
    if isinstance(predictions, Mapping):
        return {
            str(model): {spelled(label): find.one(str(name)) for label, name in columns.items()}
            if isinstance(columns, Mapping)
            else find.one(str(columns))
            for model, columns in predictions.items()
        }
    models: dict[str, str | Mapping[str, str]] = {}
    for model in map(str, [predictions] if isinstance(predictions, str) else predictions):
        prefix = f"{model}_"
        by_label = {name[len(prefix) :]: name for name in find.names if name.startswith(prefix)}
        if len(by_label) > 1 and not find.matches(model):
            models[model] = by_label
        else:
            models.update({name: name for name in find.several([model])})
    return models


def numeric_points(points: Sequence[float | str]) -> list[float]:
    """The cut points in ascending order, or none unless they are all numbers."""
    numbers = [read_number(p.strip(), ".") if isinstance(p, str) else float(p) for p in points]
    return [] if any(map(math.isnan, numbers)) else sorted(set(numbers))


def _readings(find: Finder, options: Options, cuts: Cuts, usual_decimal: str) -> dict[str, Reading]:
    recodes = {find.one(name): names for name, names in (options.recode or {}).items()}
    kinds: dict[str, Kind] = dict.fromkeys(find.several(options.categorical), "category")
    kinds |= {name: "number" for name, points in cuts.items() if numeric_points(points)}
    missing = frozenset(folded(spelled(mark)) for mark in options.missing)
    return {
        name: Reading(
            kinds.get(name),
            options.decimal,
            usual_decimal,
            options.day_first,
            missing,
            recodes.get(name, {}),
        )
        for name in find.names
    }
