"""The common options on the command line.

They are inherited from `Options`, with their help, defaults and checks. Only those that need a
spelling of their own are named here. Lists of columns go on as typed: the data layer, which knows
whether "a,b" is one column or two, splits them.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Annotated, Any

from cyclopts import Group, Parameter, Token

from fairbound.cli.lists import Listed, assignments, words
from fairbound.data.options import Cuts, Families, Options, Recode


def _words(_type: object, tokens: Sequence[Token]) -> list[str]:
    return words(token.value for token in tokens)


def _cuts(_type: object, tokens: Sequence[Token]) -> Cuts:
    cuts = assignments("--cuts", (token.value for token in tokens), "age=25,60")
    return {column: words([points]) for column, points in cuts.items()}


def _families(_type: object, tokens: Sequence[Token]) -> Families:
    typed = [token.value for token in tokens if token.value != "none"]
    families = assignments("--family", typed, "home=postcode,city")
    return {family: words([members]) for family, members in families.items()}


def _recode(_type: object, tokens: Sequence[Token]) -> Recode:
    recode: dict[str, dict[str, str]] = {}
    for column, old, new in zip(tokens[::3], tokens[1::3], tokens[2::3], strict=True):
        recode.setdefault(column.value, {})[old.value] = new.value
    return recode


_VALUE = Parameter(allow_leading_hyphen=True)
_COLUMN = Parameter(metavar="COLUMN")
# These become mappings, but Cyclopts keeps every repeat of an option only if its type is a tuple.
_TypedCuts = Annotated[tuple[str, ...] | None, Parameter(converter=_cuts, metavar="age=25,60")]
_TypedRecode = Annotated[
    tuple[tuple[str, str, str], ...] | None,
    _VALUE,
    Parameter(converter=_recode, metavar="COLUMN OLD NEW"),
]
_TypedFamilies = Annotated[
    tuple[str, ...] | None, Parameter("--family", converter=_families, metavar="NAME=A,B|none")
]


@Parameter(name="*", group=Group("The table and its estimates", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class _TypedOptions(Options):
    label: Annotated[str, _COLUMN]
    sensitive: Listed
    features: Annotated[tuple[str, ...] | None, Parameter(metavar="A,B")] = None
    exclude: Listed = ()
    weight: Annotated[str | None, _COLUMN] = None
    unit: Annotated[str | None, _COLUMN] = None
    favorable: Annotated[str | None, _VALUE, Parameter(metavar="LABEL")] = None
    groups: Annotated[tuple[str, ...] | None, _VALUE, Parameter(metavar="A,B")] = None
    categorical: Listed = ()
    missing: Annotated[Listed, _VALUE, Parameter(converter=_words)] = ()
    names: Annotated[tuple[str, ...] | None, Parameter(converter=_words, metavar="A,B")] = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    day_first: Annotated[bool | None, Parameter(negative="--no-day-first")] = None
    cuts: _TypedCuts = None  # type: ignore[assignment]
    recode: _TypedRecode = None  # type: ignore[assignment]
    families: _TypedFamilies = None  # type: ignore[assignment]


@Parameter(name="*")
@dataclass(frozen=True)
class TableOptions:
    """The files and the common options. Take it as a command's first parameter."""

    files: Annotated[list[str], Parameter("--file", metavar="")]
    """The table: a file, a folder, a glob, or several files with the same columns."""
    _: KW_ONLY
    options: _TypedOptions

    @property
    def data(self) -> str | list[str]:
        """The first argument of any analysis."""
        return self.files[0] if len(self.files) == 1 else self.files

    def keywords(self) -> dict[str, Any]:
        """`label`, `sensitive` and the common options, as an analysis takes them."""
        return {option.name: getattr(self.options, option.name) for option in fields(Options)}
