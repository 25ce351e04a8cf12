"""The little that differs between engines: naming columns, hashing rows and collecting."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

import narwhals as nw

from fairbound.data.options import Options
from fairbound.data.sources.table import name_columns
from fairbound.errors import InputError

T = TypeVar("T")
Frame = nw.LazyFrame[Any]
# A hash is a whole number below this, which a float holds exactly.
HASHES = 2**48


@dataclass(frozen=True)
class Engine:
    """`hashed(native, columns, name, seed)` adds a column. `renamed` takes every new name.

    The rows of a `remote` engine may have to cross a network. If it `keeps_hashes`, grouping
    changes no key's type or hash, so a group can be hashed in place of each of its rows.
    """

    name: str
    renamed: Callable[[Any, list[str]], Any]
    hashed: Callable[[Any, Sequence[str], str, int], Any]
    collecting: Mapping[str, Any] = field(default_factory=dict)
    remote: bool = False
    keeps_hashes: bool = True


@dataclass(frozen=True, eq=False)
class LazyTable:
    """In `frame` the columns are c0, c1 and so on, so no name from a user reaches a query.

    `connection` is DuckDB's, where it is ours and not the user's.
    """

    engine: Engine
    frame: Frame
    names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    decimal: str = "."
    connection: Any = None

    @cached_property
    def dtypes(self) -> dict[str, Any]:
        """The engine's type of each column."""
        return dict(zip(self.names, self.frame.collect_schema().dtypes(), strict=True))

    def alias(self, name: str) -> str:
        """What `frame` calls a column."""
        return aliases(len(self.names))[self.names.index(name)]

    def hashed(self, frame: Frame, columns: Sequence[str], name: str, seed: int) -> Frame:
        """`frame` with a hash of each row's `columns`."""
        return as_frame(self.engine.hashed(frame.to_native(), columns, name, seed))

    def collect(self, frame: Frame) -> Any:
        """Run a query, and return an Arrow table."""

        def run() -> Any:
            return frame.collect("pyarrow", **self.engine.collecting).to_native()

        with duckdb_errors():
            return run() if self.connection is None else interruptibly(run, self.connection)


def aliases(count: int) -> list[str]:
    """Column names that are safe in any engine."""
    return [f"c{place}" for place in range(count)]


def as_frame(native: Any) -> Frame:
    """An engine's own frame, behind Narwhals."""
    frame: Frame = nw.from_native(native)
    return frame


def open_lazy(data: Any, library: str, options: Options) -> LazyTable:
    """Wrap a DuckDB relation, or a lazy Polars, Dask or Spark frame."""
    engine = _ENGINES[library]
    if engine is _DASK and find_spec("narwhals_dask") is None:
        raise InputError("To read a Dask frame, first run: pip install 'fairbound[dask]'")
    found = data.collect_schema().names() if library == "polars" else list(data.columns)
    names, notes = name_columns(found, options.names)
    return LazyTable(engine, as_frame(engine.renamed(data, aliases(len(names)))), names, notes)


def interruptibly(query: Callable[[], T], connection: Any) -> T:
    """DuckDB notices Ctrl-C, but lets its threads finish the scan unless it is told to stop."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query)
        try:
            return running.result()
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], timeout=0.05)


@contextmanager
def duckdb_errors() -> Iterator[None]:
    """DuckDB meets a faulty row only when a query runs, and reports Ctrl-C as an error."""
    duckdb = sys.modules.get("duckdb")
    try:
        yield
    except Exception as error:
        if isinstance(error.__cause__, KeyboardInterrupt) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from error
        faults = (
            (duckdb.InvalidInputException, duckdb.IOException, duckdb.DataError) if duckdb else ()
        )
        if not isinstance(error, faults):
            raise
        lines = [line for line in str(error).splitlines() if not line.startswith("Original Line")]
        raise InputError(f"DuckDB cannot read the table. {' '.join(lines[:2])}") from error


def _rename_duckdb(relation: Any, names: list[str]) -> Any:
    return relation.project(", ".join(f"#{at} AS {name}" for at, name in enumerate(names, 1)))


def _hash_duckdb(relation: Any, columns: Sequence[str], name: str, seed: int) -> Any:
    # DuckDB combines the columns' hashes only lightly, so the result is hashed again.
    mixed = f"hash(xor(hash({', '.join(columns)}), hash({seed}::UBIGINT)))"
    return relation.project(f"*, ({mixed} & {HASHES - 1}::UBIGINT)::BIGINT AS {name}")


def _rename_polars(frame: Any, names: list[str]) -> Any:
    return frame.rename(dict(zip(frame.collect_schema().names(), names, strict=True)))


def _hash_polars(frame: Any, columns: Sequence[str], name: str, seed: int) -> Any:
    import polars as pl

    mixed = pl.struct(columns).hash(seed).hash(seed)
    return frame.with_columns((mixed // (2**64 // HASHES)).cast(pl.Int64).alias(name))


def _rename_dask(frame: Any, names: list[str]) -> Any:
    return frame.rename(columns=dict(zip(frame.columns, names, strict=True))).reset_index(drop=True)


def _hash_dask(frame: Any, columns: Sequence[str], name: str, seed: int) -> Any:
    import numpy as np
    from pandas.util import hash_array, hash_pandas_object

    # A local function travels to the workers whole, so they do not need fairbound.
    def add_hash(part: Any) -> Any:
        rows = hash_pandas_object(part[list(columns)], index=False).to_numpy()
        return part.assign(**{name: (hash_array(rows ^ np.uint64(seed)) % HASHES).astype("int64")})

    return frame.map_partitions(add_hash)


def _hash_spark(frame: Any, columns: Sequence[str], name: str, seed: int) -> Any:
    from pyspark.sql import functions

    # Spark's hash skips nulls, so each column is hashed alone first, to keep its place.
    mixed = functions.xxhash64(functions.lit(seed), *map(functions.xxhash64, columns))
    return frame.withColumn(name, mixed.bitwiseAND(HASHES - 1))


DUCKDB = Engine("DuckDB", _rename_duckdb, _hash_duckdb)
_POLARS = Engine("Polars", _rename_polars, _hash_polars, {"engine": "streaming"})
_DASK = Engine("Dask", _rename_dask, _hash_dask, remote=True, keeps_hashes=False)
_SPARK = Engine("Spark", lambda frame, names: frame.toDF(*names), _hash_spark, remote=True)
_ENGINES = {"duckdb": DUCKDB, "polars": _POLARS, "dask": _DASK, "pyspark": _SPARK}
