"""What a summary is made of. Blocks say what to show, and nothing of the medium."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Document = Mapping[str, Any]
"""A result's `to_dict()`, or a part of it."""

Format = Callable[[float], str]

# Told apart with any common colour blindness, and dark enough for text.
COLOURS = ("#1d5c8f", "#b85c12", "#2a7f6f", "#84479b", "#a83a52", "#6b6b1f")
MUTED = "#8a939e"


@dataclass(frozen=True)
class Paragraph:
    text: str
    aside: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Pairs of a term and what is said of it."""

    title: str
    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Code:
    title: str
    text: str


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the rest numbers."""

    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    note: str = ""


@dataclass(frozen=True)
class Bar:
    """A value and its interval. It is drawn in grey unless it is `clear` of noise."""

    name: str
    value: float
    low: float
    high: float
    clear: bool = True


@dataclass(frozen=True)
class Bars:
    title: str
    note: str
    bars: Sequence[Bar]
    format: Format
    colour: int = 0


@dataclass(frozen=True)
class Curve:
    """A line through (x, y), in a band from `low` to `high`."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]
    colour: int = 0


@dataclass(frozen=True)
class Dot:
    """A point, with whiskers over its spans. Earlier dots get their names shown first."""

    name: str
    x: float
    y: float
    x_span: tuple[float, float]
    y_span: tuple[float, float]
    colour: int | None = 0


@dataclass(frozen=True)
class Plane:
    """A chart on two axes of shares. `level` is a named horizontal line."""

    title: str
    note: str
    x_title: str
    y_title: str
    curves: Sequence[Curve] = ()
    dots: Sequence[Dot] = ()
    level: tuple[str, float] | None = None


@dataclass(frozen=True)
class Spread:
    """`shares[level][group]` of each group have each level. None is a share that is withheld."""

    title: str
    note: str
    levels: Sequence[str]
    groups: Sequence[str]
    shares: Sequence[Sequence[float | None]]


@dataclass(frozen=True)
class Gallery:
    """Small charts, side by side where there is room."""

    charts: Sequence[Bars | Spread]


Block = Paragraph | Bullets | Terms | Code | Table | Bars | Plane | Spread | Gallery


@dataclass(frozen=True)
class Section:
    """`blocks` go on the page, and `brief` to the terminal."""

    title: str
    blocks: Sequence[Block]
    brief: Sequence[Paragraph | Bullets | Terms | Table] = ()


@dataclass(frozen=True)
class Finding:
    """One thing that a reader should take away: a figure, what it is, and the full statement."""

    figure: str
    caption: str
    text: str


@dataclass(frozen=True)
class Summary:
    title: str
    facts: Sequence[str]
    findings: Sequence[Finding]
    warnings: Sequence[str]
    sections: Sequence[Section]
