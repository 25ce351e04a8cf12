"""Find the table in the first rows of a file or sheet: below any title, with a header or not."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairbound.data.cells.columns import Raw, as_arrow, as_flags
from fairbound.data.cells.numbers import read_number
from fairbound.data.cells.words import folded, tidy
from fairbound.data.options import Options
from fairbound.data.sources.table import name_columns, numbered

Grid = Sequence[Sequence[str]]
HEAD_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """The rows before `start` are titles or the header. `unnamed` columns had a blank heading."""

    start: int
    names: tuple[str, ...]
    unnamed: tuple[str, ...]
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
    return next((at for at, row in enumerate(grid) if wanted <= set(map(folded, row))), None)


def find_layout(grid: Grid, options: Options) -> Layout:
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
    elif not any(headings[width:]):
        headings = headings[:width]
    names, notes = name_columns(headings, options.names)
    if titles := sum(not is_blank(row) for row in grid[:top]):
        notes += (f"Skipped {titles} line{'s' * (titles > 1)} above the table.",)
    if not header and options.names is None:
        notes += (f"There is no header, so the columns are {numbered(0)} to {names[-1]}.",)
    unnamed = [n for n, text in zip(names, headings, strict=True) if not text and not options.names]
    return Layout(top + bool(header), names, tuple(unnamed), notes)


def _only_padding(grid: Grid, start: int, width: int) -> bool:
    """Whether the rows are wider than the header only by a separator at the end."""
    return width > start and all(is_blank(row[start:]) for row in grid)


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


def without_blanks(table: Raw, layout: Layout) -> Raw:
    """A table of text less its blank rows, and the columns with neither a name nor a value."""
    for name in layout.unnamed:
        if table.num_columns > 1 and not _filled(table[name]).any():
            table = table.drop_columns(name)
    blank = np.flatnonzero(~_filled(table.column(0)))
    for column in table.columns[1:]:
        if not len(blank):
            return table
        blank = blank[~_filled(column.take(as_arrow(blank)))]
    if not len(blank):
        return table
    return table.take(as_arrow(np.delete(np.arange(table.num_rows), blank)))


def _filled(column: Raw) -> Raw:
    return as_flags(pc.match_substring_regex(column.cast(pa.string()), r"\S"))
