"""Split delimited text into rows, and deal with those that have not the table's width."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fairbound.data.cells.columns import as_arrow
from fairbound.data.cells.numbers import is_number
from fairbound.data.cells.words import MISSING_AMONG_NUMBERS, missing_marks, tidy
from fairbound.errors import InputError

_BLOCK_BYTES = 2**22
# A last line of our own. If it does not come back as a line, an open quote has swallowed it.
_END = "\x04"
# Files with these delimiters are often written with no quoting, so a quote is only a character.
_SELDOM_QUOTED = "\t|"
# The full rows that show whether a column holds numbers or words.
_FEWEST_WITNESSES, _WITNESSES = 5, 1000
_FOOTER_FIELDS = 2


def parse_rows(
    text: str, names: Sequence[str], delimiter: str, file: str, lines_above: int
) -> tuple[Any, list[str]]:
    """An Arrow table of text, and notes on the lines that were skipped or filled out."""
    table, odd = _split(text, names, delimiter, quote='"')
    if _swallows_rows(text, table, len(odd), len(names), delimiter):
        if delimiter in _SELDOM_QUOTED:
            table, odd = _split(text, names, delimiter, quote=False)
        else:
            table = None
    if table is None:
        raise InputError(f"{file} has a quote that is never closed.")

    # Arrow numbers the odd lines and the full rows together.
    lines = [
        (line, min(line.number - 1 - before, table.num_rows))
        for before, line in enumerate(odd)
        if line.text.strip(f" \t\x1a{delimiter}")
    ]
    ragged = [(line, place) for line, place in lines if not _is_remark(line)]
    usual = [_Usual(column) for column in table.slice(0, _WITNESSES).columns] if ragged else []
    rows, places, short = [], [], 0
    for line, place in ragged:
        cells = _cells(line.text, delimiter)
        at_end, is_short = place == table.num_rows, len(cells) < len(names)
        if at_end and _is_footer(cells, usual):
            continue
        cut_off = at_end and is_short and len(ragged) == 1 and text.endswith(line.text)
        if cut_off or not _fits(cells, usual):
            raise InputError(
                f"Row {line.number + lines_above} of {file} has {line.actual_columns} fields, "
                f"where the table has {len(names)}. Mend that row or its quotes; or, if "
                f"{delimiter!r} is not what separates the fields, name the `delimiter`."
            )
        rows.append((cells + [""] * len(names))[: len(names)])
        places.append(place)
        short += is_short
    return _inserted(table, rows, places), _notes(len(lines) - len(rows), short)


def _split(
    text: str, names: Sequence[str], delimiter: str, *, quote: str | bool
) -> tuple[Any, list[Any]]:
    """The rows of full width, or None if a quote is left open; and all other lines."""
    odd: list[Any] = []

    def set_aside(line: Any) -> str:
        odd.append(line)
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode() + f"\n{_END}\n".encode()),
            # One thread, since only then does Arrow number the rows that it cannot read.
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quote,
                newlines_in_values=True,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None, odd
    closed = len(names) == 1 or (odd and odd.pop().text == _END)
    return table if closed else None, odd


def _swallows_rows(text: str, table: Any, odd: int, width: int, delimiter: str) -> bool:
    """Whether stray quotes have joined lines that are each a whole row."""
    if '"' not in text or width == 1:
        return False
    found = 0 if table is None or odd else table.num_rows
    if found >= text.count("\n"):
        return False
    lines = 0
    for line in re.finditer(r"[^\r\n]+", text):
        if line[0].count(delimiter) != width - 1:
            return False
        lines += 1
    return lines > found


def _is_remark(line: Any) -> bool:
    return bool(line.actual_columns == 1 or line.text.startswith("# "))


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter))
    except csv.Error as error:
        raise InputError(f"A row has the wrong number of fields, and a {error}.") from error


@lru_cache(maxsize=2**12)
def _holds_number(cell: str) -> bool | None:
    """None for a cell that is missing."""
    word = tidy(cell)
    if missing_marks([word], ()) or word.lower() in MISSING_AMONG_NUMBERS:
        return None
    return is_number(word)


class _Usual:
    """What a column holds in the full rows. `numbers` is None unless enough cells agree."""

    def __init__(self, column: Any) -> None:
        cells = [(cell, _holds_number(cell)) for cell in column.to_pylist()]
        kinds = [kind for _, kind in cells if kind is not None]
        self.words = {cell for cell, kind in cells if kind is False}
        agreed = len(kinds) >= _FEWEST_WITNESSES and len(set(kinds)) == 1
        self.numbers = kinds[0] if agreed else None

    def overlaps(self, other: "_Usual") -> bool:
        return not self.words.isdisjoint(other.words)


def _is_footer(cells: list[str], usual: list[_Usual]) -> bool:
    """Of a line below the last full row, such as "Printed by,the bank"."""
    brief = len(cells) <= _FOOTER_FIELDS < len(usual) - 1
    return brief and _holds_number(cells[0]) is False and cells[0] not in usual[0].words


def _fits(cells: list[str], usual: list[_Usual]) -> bool:
    """Whether a row differs from the others only by empty fields at its end.

    A field lost from the middle moves the rest: a word lands among numbers, a number among words,
    or a word in the column before its own.
    """
    for cell, own, following in zip(cells, usual, [*usual[1:], None], strict=False):
        if own.numbers is not None and _holds_number(cell) not in (own.numbers, None):
            return False
        is_strange = own.numbers is False and cell not in own.words
        if is_strange and following and cell in following.words and not own.overlaps(following):
            return False
    return not any(cell.strip() for cell in cells[len(usual) :])


def _inserted(table: Any, rows: list[list[str]], places: list[int]) -> Any:
    if not rows:
        return table
    more = pa.table(list(map(list, zip(*rows, strict=True))), schema=table.schema)
    order = np.insert(np.arange(len(table)), places, len(table) + np.arange(len(rows)))
    return pa.concat_tables([table, more]).take(as_arrow(order))


def _notes(remarks: int, short: int) -> list[str]:
    notes = {
        f"Skipped {remarks} line{'s' * (remarks > 1)} of remarks among the rows.": remarks,
        f"The last fields are absent from {short:,} of the rows, and are read as missing.": short,
    }
    return [note for note, count in notes.items() if count]
