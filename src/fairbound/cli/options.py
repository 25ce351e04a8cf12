"""How the common options are spelt on the command line.

Their defaults, choices and checks are those of `fairbound.data.Options`.
"""

from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Annotated, Any

from cyclopts import Group, Parameter

from fairbound.cli.lists import Listed, assignments, known_words, words
from fairbound.data.options import Binning, EstimatorName, Options, WeightKind

_COLUMNS, _ESTIMATES, _FILE = (
    Parameter(group=Group(heading, sort_key=place))
    for place, heading in enumerate(("Columns", "Estimation", "Reading a file"))
)
_VALUE = Parameter(allow_leading_hyphen=True)
_READING = ("names", "header", "delimiter", "decimal", "day_first", "encoding", "sheet")


@Parameter(name="*")
@dataclass(frozen=True)
class TableOptions:
    """The files and the common options. Take it as a command's first parameter."""

    files: Annotated[list[str], Parameter("--file", metavar="")]
    "The table: a file, a folder, a glob, or several files with the same columns."

    _: KW_ONLY

    label: Annotated[str, _COLUMNS, Parameter(metavar="COLUMN")]
    "The outcome that a model would predict."

    sensitive: Annotated[Listed, _COLUMNS]
    "The protected column, or several to intersect."

    features: Annotated[Listed, _COLUMNS] = ()
    "The columns to audit. By default, all others but identifiers and free text."

    exclude: Annotated[Listed, _COLUMNS] = ()
    "Columns to leave out."

    favorable: Annotated[str | None, _COLUMNS, _VALUE, Parameter(metavar="LABEL")] = None
    "The good outcome. By default 1, true or yes, else the rarest label."

    groups: Annotated[Listed, _COLUMNS, _VALUE] = ()
    "The groups to compare; other rows are left out. Repeat it if a name has a comma."

    cuts: Annotated[tuple[str, ...], _COLUMNS, Parameter(metavar="COLUMN=25,60")] = ()
    "Cut points for a column of numbers or dates."

    recode: Annotated[
        tuple[tuple[str, str, str], ...], _COLUMNS, _VALUE, Parameter(metavar="COLUMN OLD NEW")
    ] = ()
    "Rename a value. Values with one name are pooled; OLD may be * for all others."

    families: Annotated[tuple[str, ...], _COLUMNS, Parameter("--family", metavar="NAME=A,B")] = ()
    "Columns that count as one. By default, one-hot families; `none` turns that off."

    categorical: Annotated[Listed, _COLUMNS] = ()
    "Columns whose numbers are only codes."

    weight: Annotated[str | None, _COLUMNS, Parameter(metavar="COLUMN")] = None
    "The column of row weights."

    weight_kind: Annotated[WeightKind, _COLUMNS] = Options.weight_kind
    "Survey weights, or counts of repeated rows."

    unit: Annotated[str | None, _COLUMNS, Parameter(metavar="COLUMN")] = None
    "The column that tells which rows are one person."

    estimator: Annotated[EstimatorName, _ESTIMATES] = Options.estimator
    "Count cells, or score a model on held-out rows."

    bins: Annotated[int, _ESTIMATES] = Options.bins
    "How many bins a column of numbers gets for counting."

    binning: Annotated[Binning, _ESTIMATES] = Options.binning
    "How those bins are cut."

    precision: Annotated[float, _ESTIMATES] = Options.precision
    "The relative error at which sampling of Shapley values stops."

    seed: Annotated[int, _ESTIMATES] = Options.seed
    "Fixes every random choice."

    missing: Annotated[Listed, _FILE, _VALUE] = ()
    "Marks for a missing value, beside the usual ones."

    names: Annotated[Listed, _FILE] = ()
    "Names for the columns."

    header: Annotated[bool | None, _FILE, Parameter(negative="--no-header")] = None
    "Whether the file has a row of names."

    delimiter: Annotated[str | None, _FILE, Parameter(metavar="MARK")] = None
    "The character between fields, or `tab`."

    decimal: Annotated[str | None, _FILE, Parameter(metavar="MARK")] = None
    "The decimal point or comma."

    day_first: Annotated[bool | None, _FILE, Parameter(negative="--no-day-first")] = None
    "Whether 01/02/2020 is in February."

    encoding: Annotated[str | None, _FILE, Parameter(metavar="NAME")] = None
    "The text encoding, such as cp1251."

    sheet: Annotated[str | None, _FILE, Parameter(metavar="NAME")] = None
    "The sheet of an Excel workbook."

    @property
    def data(self) -> str | list[str]:
        """The first argument of any analysis."""
        return self.files[0] if len(self.files) == 1 else self.files

    def keywords(self) -> dict[str, Any]:
        """`label`, `sensitive` and the common options, as an analysis takes them."""
        recode: dict[str, dict[str, str]] = {}
        for column, old, new in self.recode:
            recode.setdefault(column, {})[old] = new
        cuts = assignments("--cuts", self.cuts, "age=25,60")
        return self._as_typed() | {
            "sensitive": self.columns(self.sensitive),
            "features": self.columns(self.features) if self.features else None,
            "exclude": self.columns(self.exclude),
            "categorical": self.columns(self.categorical),
            # Groups come at least in pairs, so only a lone value can be a list.
            "groups": (words(self.groups) if len(self.groups) == 1 else self.groups) or None,
            "cuts": {column: words([points]) for column, points in cuts.items()} or None,
            "recode": recode or None,
            "families": self._families(),
        }

    def columns(self, tokens: Iterable[str]) -> list[str]:
        """Split a list option at its commas, except those within a column's name."""
        return [
            column
            for token in tokens
            for column in (known_words(token, self._known) if "," in token else [token])
        ]

    def _as_typed(self) -> dict[str, Any]:
        typed = {option.name: getattr(self, option.name) for option in fields(Options)}
        return typed | {"names": words(self.names) or None, "missing": words(self.missing)}

    def _families(self) -> dict[str, list[str]] | None:
        if self.families == ("none",):
            return {}
        families = assignments("--family", self.families, "home=postcode,city")
        return {family: self.columns([members]) for family, members in families.items()} or None

    @cached_property
    def _known(self) -> Collection[str]:
        from fairbound.data import column_names

        typed = self._as_typed()
        reading = Options(self.label, self.sensitive, **{key: typed[key] for key in _READING})
        return column_names(self.data, reading)
