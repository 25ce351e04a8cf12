"""Leave files that are too large for memory to DuckDB."""

import atexit
import glob
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import duckdb
from pyarrow.parquet import read_schema

from fairbound.data.engines.adapters import (
    DUCKDB,
    LazyTable,
    aliases,
    as_frame,
    duckdb_errors,
    interruptibly,
)
from fairbound.data.options import Options
from fairbound.data.sources.content import decoded, read_bytes
from fairbound.data.sources.delimited import HEAD_BYTES, Dialect, find_dialect
from fairbound.data.sources.files import File, require_same_columns
from fairbound.data.sources.formats import format_of
from fairbound.data.sources.frames import PANDAS_INDEX
from fairbound.data.sources.table import name_columns
from fairbound.threads import thread_count

# Beyond this, DuckDB works on disk.
_MEGABYTES, _MEGABYTES_A_THREAD = 256, 128


@dataclass(frozen=True)
class _Shape:
    """Files of one shape are scanned together. DuckDB would cast others to the first's types."""

    format: str
    details: Any
    partition: tuple[tuple[str, str], ...]


def scan_files(files: Sequence[File], options: Options) -> LazyTable | None:
    """The files as one DuckDB relation, or None if it cannot read them as they are written."""
    paths: dict[_Shape, list[Path]] = {}
    for file in files:
        if (details := _details(file.path, options)) is None:
            return None
        paths.setdefault(_Shape(format_of(file.path), details, file.partition), []).append(
            file.path
        )
    dialects = [shape.details for shape in paths if isinstance(shape.details, Dialect)]
    if len({dialect.layout.decimal for dialect in dialects}) > 1:
        return None
    connection = _connect()
    with duckdb_errors():
        scans = {
            alike[0]: _scan(connection, shape, alike, options) for shape, alike in paths.items()
        }
        require_same_columns({path: list(columns) for path, (_, columns) in scans.items()})
        names = tuple(next(iter(scans.values()))[1])
        parts = [
            relation.select(
                *(columns[n].alias(a) for n, a in zip(names, aliases(len(names)), strict=True))
            )
            for relation, columns in scans.values()
        ]
        frame = as_frame(reduce(lambda left, right: left.union(right), parts))
    if dialects:
        layout = dialects[0].layout
        return LazyTable(DUCKDB, frame, names, layout.notes, layout.decimal, connection)
    return LazyTable(DUCKDB, frame, names, connection=connection)


def _connect() -> Any:
    spill = tempfile.mkdtemp(prefix="fairbound-")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    threads = thread_count()
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{_MEGABYTES + _MEGABYTES_A_THREAD * threads}MiB",
            "preserve_insertion_order": False,
            "temp_directory": spill,
            "threads": threads,
        }
    )
    # The bar would go to standard output, where the JSON is.
    return connection.execute("SET enable_progress_bar = false")


def _details(path: Path, options: Options) -> Any:
    if format_of(path) == "Parquet":
        return tuple((column.name, column.type) for column in read_schema(path))
    head = read_bytes(path, HEAD_BYTES).rpartition(b"\n")[0]
    text = decoded(head, options) if head else None
    if text is None or text.encoding != "utf_8":  # DuckDB reads nothing else.
        return None
    if format_of(path) == "JSON":
        return ()
    dialect = find_dialect(str(text), path, options)
    return None if dialect.delimiter == " " else dialect


def _scan(
    connection: Any, shape: _Shape, paths: list[Path], options: Options
) -> tuple[Any, dict[str, Any]]:
    """A relation over the files, and the expression for each named column."""
    literal = [glob.escape(str(path.resolve())) for path in paths]
    if shape.format == "Parquet":
        relation = connection.read_parquet(literal, hive_partitioning=False)
        found = [name for name, _ in shape.details if not name.startswith(PANDAS_INDEX)]
    elif shape.format == "JSON":
        relation = _scan_json(connection, literal)
        found = relation.columns
    else:
        relation = _scan_text(connection, literal, shape.details)
        found = shape.details.layout.names
    names, _ = name_columns(found, options.names)
    columns = {name: duckdb.SQLExpression(f"#{at}") for at, name in enumerate(names, 1)}
    for name, value in shape.partition:
        columns.setdefault(name, duckdb.ConstantExpression(value))
    return relation, columns


def _scan_json(connection: Any, paths: list[str]) -> Any:
    """One pass finds every key. Single values are then read as text, like those of a CSV file."""
    typed = interruptibly(
        lambda: connection.read_json(paths, sample_size=2**62, hive_partitioning=False), connection
    )
    columns = {
        name: str(kind) if kind.id in ("list", "struct", "map") else "VARCHAR"
        for name, kind in zip(typed.columns, typed.types, strict=True)
    }
    return connection.read_json(paths, columns=columns, hive_partitioning=False)


def _scan_text(connection: Any, paths: list[str], dialect: Dialect) -> Any:
    """Nothing is left to DuckDB's guesses, some of which lose rows or digits."""
    names = dialect.layout.names
    relation = connection.read_csv(
        paths,
        auto_detect=False,
        columns=dict.fromkeys(aliases(len(names)), "VARCHAR"),
        comment="",
        delimiter=dialect.delimiter,
        escapechar='"',
        header=False,
        hive_partitioning=False,
        quotechar='"',
        skiprows=dialect.lines,
    )
    # Files that were joined end to end repeat their header. Two columns are enough to tell.
    named = [
        (a, n)
        for a, n in zip(aliases(len(names)), names, strict=True)
        if n not in dialect.layout.unnamed
    ]
    differ = [
        duckdb.SQLExpression(f"coalesce({alias}, '')") != duckdb.ConstantExpression(name)
        for alias, name in named[:2]
    ]
    return relation.filter(reduce(or_, differ)) if differ else relation
