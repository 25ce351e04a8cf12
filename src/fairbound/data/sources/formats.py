"""Read one file into memory, by the format that its name gives."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairbound.data.cells.words import spelled
from fairbound.data.options import Options
from fairbound.data.sources.content import COMPRESSIONS, FAULTS, read_text
from fairbound.data.sources.delimited import read_delimited
from fairbound.data.sources.frames import PANDAS_INDEX, open_frame
from fairbound.data.sources.layout import HEAD_ROWS, find_layout, named_row, table_of
from fairbound.data.sources.table import Table
from fairbound.errors import InputError, require_known

# Files beyond any of these are left to DuckDB.
MOST_ROWS, MOST_CELLS, MOST_BYTES = 3_000_000, 60_000_000, 2**28

_COMPRESSION_RATIO = 8
_BEYOND_DUCKDB = COMPRESSIONS.keys() - {".gz", ".zst"}
_FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "Parquet"),
    **dict.fromkeys((".arrow", ".feather"), "Arrow"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "Excel"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON"),
    **dict.fromkeys((".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"), "Stata, SPSS or SAS"),
}


def format_of(path: Path) -> str:
    """The format that a file's ending stands for. Any unknown ending is delimited text."""
    inner = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return _FORMATS.get(inner.suffix.lower(), "delimited text")


def memory_share(path: Path) -> float | None:
    """A file's size, as a share of the most that is read into memory; None if it always is."""
    kind, ending = format_of(path), path.suffix.lower()
    with _reading(path, *FAULTS):
        if kind == "Parquet":
            from pyarrow.parquet import read_metadata

            shape = read_metadata(path)
            return float(shape.num_rows * max(1 / MOST_ROWS, shape.num_columns / MOST_CELLS))
        if kind not in ("delimited text", "JSON") or ending in _BEYOND_DUCKDB:
            return None
        size = path.stat().st_size * (_COMPRESSION_RATIO if ending in COMPRESSIONS else 1)
        return size / MOST_BYTES


def read_file(path: Path, options: Options) -> Table:
    """The whole of one file."""
    with _reading(path, *FAULTS):
        return _READERS[format_of(path)](path, options)


@contextmanager
def _reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Pass on a library's complaint about a file, for the user."""
    try:
        yield
    except faults as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot read {path.name} as {format_of(path)}: {cause}") from error


def _read_parquet(path: Path, options: Options) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith(PANDAS_INDEX)]
        return open_frame(file.read(names), options)


def _read_arrow(path: Path, options: Options) -> Table:
    with pa.ipc.open_file(str(path)) as file:
        return open_frame(file.read_all(), options)


def _read_excel(path: Path, options: Options) -> Table:
    import fastexcel

    with _reading(path, fastexcel.FastExcelError):
        book = fastexcel.read_excel(path)
        sheet = _choose_sheet(book, options)
        cells = book.load_sheet(sheet, header_row=None, dtypes="string").to_arrow()
    grid = _first_rows(cells)
    if not any(cell.strip() for row in grid for cell in row):
        raise InputError(f"The sheet {sheet!r} of {path.name} is empty.")
    layout = find_layout(grid, options)
    table = pa.Table.from_batches([cells.slice(layout.start)]).rename_columns(layout.names)
    note = f"Read the sheet {sheet!r}. Choose another with `sheet`."
    return table_of(
        table, layout, [note] if len(book.sheet_names) > 1 and not options.sheet else []
    )


def _choose_sheet(book: Any, options: Options) -> str:
    """The sheet asked for, else the first that has the label and sensitive columns."""
    sheets: list[str] = book.sheet_names
    if options.sheet is not None:
        require_known("sheet", options.sheet, sheets)
        return options.sheet
    for sheet in sheets if len(sheets) > 1 else ():
        head = book.load_sheet(sheet, header_row=None, n_rows=HEAD_ROWS, dtypes="string")
        if head.width and named_row(_first_rows(head.to_arrow()), options) is not None:
            return sheet
    return sheets[0]


def _first_rows(cells: Any) -> list[list[str]]:
    columns = [column.to_pylist() for column in cells.slice(0, HEAD_ROWS).columns]
    return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]


def _read_json(path: Path, options: Options) -> Table:
    """One object a line, or one array of objects. A key's values may be of mixed types."""
    text = read_text(path, options)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    records, number = [], 0
    try:
        for number, line in enumerate([text] if text.lstrip()[:1] == "[" else lines):  # noqa: B007
            found = json.loads(line) if line.strip() else []
            records += found if isinstance(found, list) else [found]
    except json.JSONDecodeError as error:
        where = f"Line {number + error.lineno} of {path.name}"
        raise InputError(f"{where} is not JSON: {error.msg}.") from error
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path.name} is empty, or does not hold one JSON object for each row.")
    keys = dict.fromkeys(key for record in records for key in record)
    columns = {spelled(key): _json_column([record.get(key) for record in records]) for key in keys}
    return open_frame(pa.table(columns), options)


def _json_column(values: list[Any]) -> Any:
    if any(isinstance(value, dict | list) for value in values):
        return pa.nulls(len(values), pa.list_(pa.null()))
    return pa.array([spelled(value) for value in values], pa.string())


def _read_statistical(path: Path, options: Options) -> Table:
    """Values that have a label in the file are read as that label."""
    if find_spec("pyreadstat") is None:
        raise InputError(f"To read {path.name}, first run: pip install 'fairbound[stats]'")
    import pyreadstat

    ending = path.suffix.lower()[1:]
    read = getattr(pyreadstat, "read_" + {"zsav": "sav", "xpt": "xport"}.get(ending, ending))
    labelled = {} if ending in ("sas7bdat", "xpt") else {"apply_value_formats": True}
    with _reading(path, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        frame, _ = read(str(path), **labelled)
    return open_frame(frame, options)


_READERS: dict[str, Callable[[Path, Options], Table]] = {
    "delimited text": read_delimited,
    "Parquet": _read_parquet,
    "Arrow": _read_arrow,
    "Excel": _read_excel,
    "JSON": _read_json,
    "Stata, SPSS or SAS": _read_statistical,
}
