"""The options that every analysis shares, defined and checked once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, TypedDict

from fairbound.errors import InputError, require_known

WeightKind = Literal["survey", "frequency"]
EstimatorName = Literal["auto", "counts", "crossfit"]
Binning = Literal["quantile", "width", "none"]
Cuts = Mapping[str, Sequence[float | str]]
Recode = Mapping[str, Mapping[Any, Any]]
Families = Mapping[str, Sequence[str]]

MOST_BINS = 1000


class Common(TypedDict, total=False):
    """The keywords of `Options`, other than `label` and `sensitive`."""

    features: Sequence[str] | None
    exclude: Sequence[str]
    weight: str | None
    weight_kind: WeightKind | None
    unit: str | None
    favorable: object
    estimator: EstimatorName
    bins: int
    binning: Binning
    seed: int
    precision: float
    cuts: Cuts | None
    recode: Recode | None
    groups: Sequence[object] | None
    families: Families | None
    categorical: Sequence[str]
    missing: Sequence[object]
    names: Sequence[str] | None
    header: bool | None
    delimiter: str | None
    decimal: str | None
    day_first: bool | None
    encoding: str | None
    sheet: str | None


@dataclass(frozen=True)
class Options:
    """What to read from a table, and how to estimate from it.

    >>> Options(label="income", sensitive="sex", bins=5).to_dict()
    {'label': 'income', 'sensitive': ['sex'], 'bins': 5}
    """

    label: str
    """The outcome column."""
    sensitive: str | Sequence[str]
    """The protected column, or several to intersect."""
    _: KW_ONLY
    features: Sequence[str] | None = None
    """The columns to audit. By default, all but identifiers and free text."""
    exclude: Sequence[str] = ()
    """Columns to leave out."""
    weight: str | None = None
    """A column of row weights."""
    weight_kind: WeightKind | None = None
    """Whether the weights are survey weights (the default) or counts of repeated rows."""
    unit: str | None = None
    """The column that tells which rows are one person. By default, an identifier that repeats."""
    favorable: object = None
    """The good outcome. By default 1, true or yes, else the rarest label."""
    estimator: EstimatorName = "auto"
    """Count the table's cells, fit a model on held-out folds, or let the table decide."""
    bins: int = 10
    """How many bins a number is cut into for counting."""
    binning: Binning = "quantile"
    """Bins of equal weight, of equal width, or none."""
    seed: int = 0
    """Fixes every random choice."""
    precision: float = 0.03
    """The relative error at which sampling of Shapley values stops."""
    cuts: Cuts | None = None
    """Cut points, by column. A value equal to a cut point falls below it."""
    recode: Recode | None = None
    """New names for values, by column. Values with one name are pooled; * is all the others."""
    groups: Sequence[object] | None = None
    """The groups to compare. Rows of other groups are left out."""
    families: Families | None = None
    """Columns that count as one, by name. By default, one-hot families."""
    categorical: Sequence[str] = ()
    """Columns whose numbers are only codes, and are never binned."""
    missing: Sequence[object] = ()
    """Marks for a missing value, beside the usual ones."""
    names: Sequence[str] | None = None
    """Names for all the columns, in order."""
    header: bool | None = None
    """Whether the file has a row of column names."""
    delimiter: str | None = None
    """The character between fields."""
    decimal: str | None = None
    """The decimal mark: a point or a comma."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    encoding: str | None = None
    """The text encoding, if not UTF-8, UTF-16 or Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook."""

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_numbers()
        for option, tidy in _TIDIERS.items():
            value = getattr(self, option)
            if value is not None:
                object.__setattr__(self, option, tidy(option, value))
            elif option in ("exclude", "categorical", "missing"):
                object.__setattr__(self, option, ())
        for option in ("label", "sensitive"):
            if getattr(self, option) in (None, ()):
                raise InputError(f"`{option}` must name a column.")
        if self.features == ():
            raise InputError("`features` is empty. Name some columns, or leave it out to use all.")

    @property
    def chooses_features(self) -> bool:
        """Whether identifiers are left out and one-hot families joined without being asked."""
        return self.features is None and self.binning != "none"

    def to_dict(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain JSON values."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: _as_json(value) for field, value in values if value != field.default}

    def _check_choices(self) -> None:
        if self.weight_kind is not None:
            require_known("weight_kind", self.weight_kind, ("survey", "frequency"))
        require_known("estimator", self.estimator, ("auto", "counts", "crossfit"))
        require_known("binning", self.binning, ("quantile", "width", "none"))
        if self.decimal is not None:
            require_known("decimal mark", self.decimal, (".", ","))
        for option in ("header", "day_first"):
            if getattr(self, option) not in (None, True, False):
                raise InputError(f"`{option}` must be True or False.")

    def _check_numbers(self) -> None:
        if not _is_whole(self.bins) or not 2 <= self.bins <= MOST_BINS:
            raise InputError(
                f"`bins` must be a whole number from 2 to {MOST_BINS}, not {self.bins!r}. "
                'To keep every value apart, use binning="none".'
            )
        if not _is_whole(self.seed) or not 0 <= self.seed < 2**32:
            raise InputError(
                f"`seed` must be a whole number from 0 to {2**32 - 1}, not {self.seed!r}."
            )
        if not isinstance(self.precision, Real) or not 0 < self.precision < 1:
            raise InputError(f"`precision` must lie between 0 and 1, not {self.precision!r}.")


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _scalar(option: str, value: Any) -> Any:
    """A plain Python value, so that options compare and print alike wherever they came from."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise InputError(f"`{option}` takes a single value here, not a {type(value).__name__}.")
    plain = value.item() if hasattr(value, "item") else value
    return plain if plain is None or isinstance(plain, str | int | float) else str(plain)


def _scalars(option: str, values: Any) -> tuple[Any, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    if isinstance(values, set | frozenset):
        values = sorted(values, key=str)
    return tuple(_scalar(option, value) for value in (values if several else [values]))


def _name(option: str, value: object) -> str:
    return str(_scalar(option, value))


def _names(option: str, values: object) -> tuple[str, ...]:
    names = tuple(str(value) for value in _scalars(option, values))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"`{option}` names {twice!r} twice.")
    return names


def _mapping(option: str, value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"`{option}` must be a mapping such as {_EXAMPLES[option]}.")
    return value


def _is_point(value: Any) -> bool:
    return isinstance(value, str) or (value is not None and math.isfinite(value))


def _cuts(option: str, value: object) -> Cuts:
    cuts = {str(name): _scalars(option, at) for name, at in _mapping(option, value).items()}
    for name, points in cuts.items():
        if not points or not all(map(_is_point, points)):
            raise InputError(f"`cuts` for {name!r} must be one or more finite numbers or dates.")
    return cuts


def _recode(option: str, value: object) -> Recode:
    return {
        str(column): {
            _name(option, old): _scalar(option, new) for old, new in _mapping(option, names).items()
        }
        for column, names in _mapping(option, value).items()
    }


def _families(option: str, value: object) -> Families:
    return {str(name): _names(option, members) for name, members in _mapping(option, value).items()}


def _delimiter(option: str, value: object) -> str:
    mark = "\t" if value in ("tab", "\\t") else str(value)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise InputError(f"`{option}` must be one character, such as ';', not {value!r}.")
    return mark


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_json(entry) for key, entry in value.items()}
    return [_as_json(entry) for entry in value] if isinstance(value, tuple) else value


_EXAMPLES = {
    "cuts": "{'age': [25, 60]}",
    "recode": "{'race': {'White': 'White', '*': 'Other'}}",
    "families": "{'home': ['postcode', 'city']}",
}
_TIDIERS = {
    **dict.fromkeys(("label", "weight", "unit", "encoding", "sheet"), _name),
    **dict.fromkeys(("sensitive", "features", "exclude", "categorical", "names"), _names),
    **dict.fromkeys(("favorable", "bins", "seed", "precision"), _scalar),
    **dict.fromkeys(("groups", "missing"), _scalars),
    "cuts": _cuts,
    "recode": _recode,
    "families": _families,
    "delimiter": _delimiter,
}
