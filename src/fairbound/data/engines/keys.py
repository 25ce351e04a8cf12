"""The plan's bins as Narwhals expressions.

An engine only shrinks a column, by putting one value of each bin in place of all the others.
Whatever it cannot read passes through unchanged, and the result is then read and binned like any
table in memory. So counts are the same on every engine, however the cells are spelled.
"""

import math
import sys
from collections.abc import Sequence
from datetime import UTC, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import narwhals as nw

from fairbound.arrays import Floats
from fairbound.data.bins import upper_limits
from fairbound.data.cells.dates import EPOCH, SECONDS_A_DAY, spell_date
from fairbound.data.cells.numbers import PLAIN
from fairbound.data.cells.values import Reading

LARGEST = sys.float_info.max
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}:[0-9]{2})?$"
# Dates travel as text with milliseconds, so the one that stands for a bin keeps clear of its edge.
_MARGIN = 0.002 / SECONDS_A_DAY


def as_number(alias: str, dtype: Any, reading: Reading) -> nw.Expr:
    """A column as floats, with null where the engine cannot be sure of the number."""
    column = nw.col(alias)
    if dtype.is_numeric() or dtype == nw.Boolean:
        number = column.cast(nw.Float64)
    else:
        decimal = reading.decimal or reading.usual_decimal
        pattern = PLAIN["."].strip("^$").replace(r"\.", f"[{decimal}]").replace("(", "(?:")
        plain = column.cast(nw.String).str.contains(f"^ *{pattern} *$")
        # In DuckDB this takes a fraction of the time of `strip_chars`.
        text = column.cast(nw.String).str.replace_all(" ", "", literal=True)
        text = text if decimal == "." else text.str.replace_all(",", ".", literal=True)
        number = nw.when(plain).then(text).cast(nw.Float64)
    marks = reading.missing_numbers()
    return nw.when(~number.is_in(marks)).then(number) if marks else number


def binned(
    column: nw.Expr, number: nw.Expr, dtype: Any, reading: Reading, edges: Floats | None
) -> nw.Expr:
    """A column, whose `as_number` is `number`, with one value for each bin."""
    if edges is None or not len(edges) or reading.recode:
        return column
    if reading.kind == "date":
        return column if reading.missing_numbers() else _binned_dates(column, dtype, edges.tolist())
    marks = reading.missing_numbers()
    inside = [math.nextafter(e, -math.inf) if e in marks else e for e in edges.tolist()]
    limits = upper_limits(edges, single=reading.single).tolist()
    inside.append(math.nextafter(limits[-1], math.inf))
    bounds = [*limits, LARGEST]
    if dtype.is_numeric():
        column = column.cast(nw.Float64)
        chain = _first_bin(number, bounds, inside, column)
        return (
            chain
            if dtype.is_integer()
            else nw.when(number < -LARGEST).then(column).otherwise(chain)
        )
    decimal = reading.decimal or reading.usual_decimal
    words = [f"{value:.17e}".replace(".", decimal) for value in inside]
    return _first_bin(number, bounds, words, column.cast(nw.String))


def _binned_dates(column: nw.Expr, dtype: Any, edges: list[float]) -> nw.Expr:
    words = [*(spell_date(edge - _MARGIN) for edge in edges), spell_date(edges[-1] + _MARGIN)]
    if dtype.is_temporal():
        moments = [EPOCH + timedelta(days=edge) for edge in edges]
        if zone := getattr(dtype, "time_zone", None):
            moments = [moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) for moment in moments]
        when = column.cast(nw.Datetime) if dtype == nw.Date else column
        later = nw.when(when > moments[-1]).then(nw.lit(words[-1]))
        return _first_bin(when, moments, words[:-1], later)
    # ISO dates sort as text. Other spellings pass through.
    text = column.cast(nw.String)
    iso = text.str.replace_all("T", " ", literal=True)
    bounds = [(EPOCH + timedelta(days=edge)).isoformat(" ") for edge in edges]
    chain = _first_bin(iso, bounds, words[:-1], nw.lit(words[-1]))
    return nw.when(text.str.contains(_ISO_DATE.replace("(", "(?:"))).then(chain).otherwise(text)


def _first_bin(
    value: nw.Expr, bounds: Sequence[Any], inside: Sequence[Any], otherwise: nw.Expr
) -> nw.Expr:
    """Halves the bounds at each step, so that many bins make neither a slow nor a deep query."""
    if len(bounds) == 1:
        return nw.when(value <= nw.lit(bounds[0])).then(nw.lit(inside[0])).otherwise(otherwise)
    half = len(bounds) // 2
    lower = (
        _first_bin(value, bounds[: half - 1], inside, nw.lit(inside[half - 1]))
        if half > 1
        else nw.lit(inside[0])
    )
    upper = _first_bin(value, bounds[half:], inside[half:], otherwise)
    return nw.when(value <= nw.lit(bounds[half - 1])).then(lower).otherwise(upper)


def weight_class(weight: nw.Expr) -> nw.Expr:
    """1 for a usable weight and -1 for a negative one. Zero and the rest stay as they are."""
    negative = nw.when(weight < 0).then(nw.lit(-1.0)).otherwise(weight)
    return nw.when((weight > 0) & (weight <= LARGEST)).then(nw.lit(1.0)).otherwise(negative)
