"""Read CSV and its relatives. Every cell stays text, for the column plan to type."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from fairbound.data.options import Options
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
from fairbound.data.sources.table import Table
from fairbound.errors import InputError

HEAD_BYTES = 2**20
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}

# In order of preference: a comma may be a decimal mark, and a space may be anything.
_DELIMITERS = "\t;|, "
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 2**22
# A last line of our own. If it does not come back as a line, an open quote has swallowed it.
_END = "\x04"


@dataclass(frozen=True)
class Dialect:
    """How a file is written. Its data starts after `lines` lines."""

    delimiter: str
    lines: int
    layout: Layout


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's bytes, decompressed, or the first `most` of them."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    with pa.input_stream(str(path), compression) if compression else path.open("rb") as stream:
        return bytes(stream.read(most))


def read_text(path: Path, options: Options) -> str:
    """A file's bytes as text."""
    encodings = [options.encoding] if options.encoding else _ENCODINGS
    # Tables are not prose, so no share of odd characters may rule an encoding out.
    text = from_bytes(read_bytes(path), cp_isolation=encodings, threshold=float("inf")).best()
    if text is None:
        tried = options.encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"{path.name} is not text in {tried}. Name its `encoding` (--encoding).")
    return str(text)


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
    table, remarks = _parse(text.encode(), dialect, path)
    note = f"Skipped {remarks} line{'s' * (remarks > 1)} of remarks among the rows."
    return table_of(table, dialect.layout, [note] if remarks else [])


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


def _parse(content: bytes, dialect: Dialect, path: Path) -> tuple[Any, int]:
    """The table, and the number of lines that are remarks and not rows."""
    names = dialect.layout.names
    odd: list[Any] = []

    def set_aside(row: Any) -> str:
        if row.text.strip(f" \t\x1a{dialect.delimiter}"):
            odd.append(row)
        return "skip" if not odd or _is_remark(odd[-1]) else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content + f"\n{_END}\n".encode()),
            # One thread, since only then does Arrow number the rows that it cannot read.
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not odd or _is_remark(odd[-1]):
            raise InputError(f"{path.name} has a quote that is never closed.") from error
        raise InputError(
            f"Row {odd[-1].number + dialect.lines} of {path.name} has {odd[-1].actual_columns} "
            f"fields, where the table has {len(names)}. Mend that row or its quotes; or, if "
            f"{dialect.delimiter!r} is not what separates the fields, name the `delimiter`."
        ) from error
    if len(names) > 1 and not (odd and odd.pop().text == _END):
        raise InputError(f"{path.name} has a quote that is never closed.")
    return table, len(odd)


def _is_remark(row: Any) -> bool:
    """Of a line that has not the table's number of fields."""
    return bool(row.actual_columns == 1 or row.text.startswith("# "))
