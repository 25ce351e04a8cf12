"""Find the table in the first rows of a file or sheet: below any title, with a header or not."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fairbound.arrays import Flags
from fairbound.data.cells.columns import Raw, as_arrow, as_flags
from fairbound.data.cells.numbers import is_number, likeliest_decimal, read_number
from fairbound.data.cells.words import folded, missing_marks, tidy
from fairbound.data.options import Options
from fairbound.data.sources.table import Table, name_columns, numbered

Grid = Sequence[Sequence[str]]
HEAD_ROWS = 200

_MOST_SUBHEADINGS = 2
_FEWEST_ROWS = 20
_TOTALS = ("total", "totals", "grandtotal", "sum")


@dataclass(frozen=True)
class Layout:
    """The rows before `start` are titles or the header. `unnamed` columns had a blank heading.

    `decimal` is the mark that the numbers in the first rows mostly use.
    """

    start: int
    names: tuple[str, ...]
    unnamed: tuple[str, ...]
    decimal: str
    notes: tuple[str, ...]


def is_blank(row: Sequence[str]) -> bool:
    """Whether a row holds nothing but spaces."""
    return not any(cell.strip() for cell in row)


def usual_width(grid: Grid) -> tuple[int, float]:
    """The commonest number of fields in a row, and the share of the rows that have it."""
    widths = Counter(len(row) for row in grid if not is_blank(row))
    if not widths:
        return 0, 0.0
    width = max(widths, key=lambda fields: (widths[fields], fields))
    return width, widths[width] / widths.total()


def named_row(grid: Grid, options: Options) -> int | None:
    """The first row that holds the names of the label and of the sensitive columns."""
    wanted = {folded(name) for name in (options.label, *options.sensitive)}
    if options.names is not None or all(name.isdecimal() for name in wanted):
        return None
    width, _ = usual_width(grid)
    found = (at for at, row in enumerate(grid) if wanted <= set(map(folded, row)))
    # A title may mention the same names, but it has fewer fields than the rows.
    return min(found, key=lambda at: len(grid[at]) < width, default=None)


def find_layout(grid: Grid, options: Options, decimal: str = ".") -> Layout:
    """The layout of a table whose first rows are `grid`, which must not be all blank."""
    width, _ = usual_width(grid)
    top = None if options.header is False else named_row(grid, options)
    header = top is not None or options.header
    if top is None:
        top = _first_full_row(grid, width)
    if header is None:
        header = _looks_like_header(grid[top], grid[top + 1 :])
    headings = [tidy(cell) for cell in grid[top]] if header else [""] * width
    if header and _only_padding(grid[top + 1 :], len(headings), width):
        headings += [""] * (width - len(headings))
    elif header and _has_row_names(grid[top + 1 :], len(headings)):
        headings.insert(0, "")
    elif not any(headings[width:]):
        headings = headings[:width]
    names, notes = name_columns(headings, options.names)
    if titles := sum(not is_blank(row) for row in grid[:top]):
        notes += (f"Skipped {titles} line{'s' * (titles > 1)} above the table.",)
    if not header and options.names is None:
        notes += (f"There is no header, so the columns are {numbered(0)} to {names[-1]}.",)
    unnamed = [n for n, text in zip(names, headings, strict=True) if not text and not options.names]
    start = top + bool(header)
    while header and start <= top + _MOST_SUBHEADINGS and _is_subheading(grid[start:]):
        start += 1
    if below := start - top - bool(header):
        notes += (f"Skipped {below} line{'s' * (below > 1)} of headings below the names.",)
    decimal = likeliest_decimal({tidy(cell) for row in grid[start:] for cell in row[:50]}, decimal)
    return Layout(start, names, tuple(unnamed), decimal, notes)


def _only_padding(grid: Grid, start: int, width: int) -> bool:
    """Whether the rows are wider than the header only by a separator at the end."""
    return width > start and all(is_blank(row[start:]) for row in grid)


def _has_row_names(grid: Grid, headings: int) -> bool:
    """R starts each row with a name of its own, and gives those no heading."""
    rows = [row for row in grid if not is_blank(row)]
    wider = all(len(row) == headings + 1 for row in rows)
    return wider and len({row[0] for row in rows}) == len(rows) > 1


def _is_subheading(grid: Grid) -> bool:
    """Whether the first row holds units or a survey's questions.

    No cell of such a row is a number or comes again, and some cell heads a column of numbers.
    """
    rows = [row for row in grid[1 + _MOST_SUBHEADINGS :] if grid[0] and len(row) == len(grid[0])]
    if len(rows) < _FEWEST_ROWS:
        return False
    heads_numbers = []
    for place, cell in enumerate(map(tidy, grid[0])):
        if missing_marks([cell], ()):
            continue
        column = {tidy(row[place]) for row in rows}
        if is_number(cell) or cell in column:
            return False
        column -= missing_marks(column, ())
        heads_numbers.append(bool(column) and all(map(is_number, column)))
    return sum(heads_numbers) > 1


def _first_full_row(grid: Grid, width: int) -> int:
    filled = [sum(bool(cell.strip()) for cell in row) * (len(row) == width) for row in grid]
    enough = max(filled) / 2
    return next(at for at, count in enumerate(filled) if count > enough)


def _looks_like_header(row: Sequence[str], below: Grid) -> bool:
    """A header's cells are mostly words that do not come again further down their column."""
    cells = [cell.strip() for cell in row]
    if cells == [str(place) for place in range(len(cells))] and len(cells) > 2:
        return True
    like_data = [
        not math.isnan(read_number(cell, "."))
        or any(place < len(other) and other[place].strip() == cell for other in below)
        for place, cell in enumerate(cells)
        if cell
    ]
    return sum(like_data) < len(like_data) / 2


def table_of(cells: Raw, layout: Layout, notes: Sequence[str] = ()) -> Table:
    """An Arrow table of text, less what is not data.

    That is blank rows, the header where it comes again, a last row of totals, and columns with
    neither a name nor a value.
    """
    for name in layout.unnamed:
        if cells.num_columns > 1 and _holds_only(cells[name], "").all():
            cells = cells.drop_columns(name)
    # Few rows are still in doubt after the first column, so the others cost almost nothing.
    idle = np.arange(cells.num_rows)
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if len(idle):
            idle = idle[_holds_only(column.take(as_arrow(idle)), name)]
    if len(idle):
        cells = cells.take(as_arrow(np.delete(np.arange(cells.num_rows), idle)))
    if _ends_in_totals(cells):
        cells, notes = cells.slice(0, cells.num_rows - 1), [*notes, "Skipped a last row of totals."]
    names = tuple(cells.column_names)
    return Table(names, cells.num_rows, cells.column, (*layout.notes, *notes), layout.decimal)


def _holds_only(column: Raw, heading: str) -> Flags:
    literal = "".join(rf"\x{{{ord(letter):x}}}" for letter in heading)
    pattern = rf"^\s*({literal})?\s*$"
    return as_flags(pc.match_substring_regex(column, pattern)) | as_flags(column.is_null())


def _ends_in_totals(cells: Raw) -> bool:
    """A last row that opens with "Total", where no other row does, and has no other word."""
    last = cells.slice(max(cells.num_rows - 1, 0)).to_pylist()
    filled = [(name, tidy(cell)) for row in last for name, cell in row.items() if tidy(cell or "")]
    if not filled or folded(filled[0][1]).rstrip(":") not in _TOTALS:
        return False
    (name, word), *others = filled
    only_sums = not any(letter.isalpha() for _, cell in others for letter in cell)
    return only_sums and as_flags(pc.match_substring(cells[name], word)).sum() == 1
