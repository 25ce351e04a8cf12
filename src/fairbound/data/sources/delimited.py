"""Read CSV and its relatives. Every cell stays text, for the column plan to type."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairbound.data.options import Options
from fairbound.data.sources.content import read_text
from fairbound.data.sources.layout import (
    HEAD_ROWS,
    Grid,
    Layout,
    find_layout,
    is_blank,
    named_row,
    table_of,
    usual_width,
)
from fairbound.data.sources.records import parse_rows
from fairbound.data.sources.table import Table
from fairbound.errors import InputError

HEAD_BYTES = 2**20

# In order of preference: a comma may be a decimal mark, and a space may be anything.
_DELIMITERS = "\t;|, "


@dataclass(frozen=True)
class Dialect:
    """How a file is written. Its data starts after `lines` lines."""

    delimiter: str
    lines: int
    layout: Layout


def find_dialect(head: str, path: Path, options: Options) -> Dialect:
    """The dialect that makes the best table of the file's first lines."""
    splits = {mark: _split(head, mark) for mark in options.delimiter or _DELIMITERS}

    def merit(delimiter: str) -> tuple[bool, bool, float]:
        grid = splits[delimiter][0]
        width, share = usual_width(grid)
        return named_row(grid, options) is not None, width > 1, round(share, 1)

    delimiter = max(splits, key=merit)
    grid, ends = splits[delimiter]
    if all(map(is_blank, grid)):
        raise InputError(f"{path.name} is empty.")
    layout = find_layout(grid, options, "," if delimiter == ";" else ".")
    return Dialect(delimiter, ends[layout.start], layout)


def _split(head: str, delimiter: str) -> tuple[Grid, list[int]]:
    """The first rows, and the number of lines before each and after the last."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    grid, ends = [], [0]
    try:
        for row in islice(reader, HEAD_ROWS):
            grid.append(row[:-1] if delimiter == " " and row[-1:] == [""] else row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # Under the wrong delimiter a quote may never close. The rows so far are enough.
    return grid, ends


def read_delimited(path: Path, options: Options) -> Table:
    """A whole file of delimited text."""
    text = read_text(path, options)
    dialect = find_dialect(text[:HEAD_BYTES], path, options)
    start = sum(map(len, islice(io.StringIO(text[:HEAD_BYTES], newline=""), dialect.lines)))
    text = _without_padding(text[start:], dialect.delimiter)
    table, notes = parse_rows(
        text, dialect.layout.names, dialect.delimiter, path.name, dialect.lines
    )
    return table_of(table, dialect.layout, notes)


def _without_padding(text: str, delimiter: str) -> str:
    """Arrow takes a quote after a space for part of the value, and each space for a delimiter."""
    if delimiter == " ":
        padding = r"^ +| +(?=\r|$)| +(?= )"
    elif ' "' in text:
        padding = rf'(?<={re.escape(delimiter)}) +(?=")|^ +(?=")'
    else:
        return text
    quoted = rf'(?<![^{re.escape(delimiter)} \r\n])"[^"]*(?:""[^"]*)*"'
    return re.sub(f"({quoted})|{padding}", r"\1", text, flags=re.MULTILINE)
