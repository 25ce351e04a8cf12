"""Open pandas, Polars and Arrow frames, NumPy arrays and mappings of columns."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fairbound.data.cells.columns import Raw
from fairbound.data.cells.words import spelled
from fairbound.data.options import Options
from fairbound.data.sources.table import Table, name_columns
from fairbound.errors import InputError

# Where pandas stores an index that has no name.
PANDAS_INDEX = "__index_level_"

_KINDS = "a path, a list of paths, a frame, a NumPy array or a mapping of columns"
_LAZY_FRAMES = {
    "duckdb": "DuckDBPyRelation",
    "polars": "LazyFrame",
    "dask": "DataFrame",
    "pyspark": "DataFrame",
}


def lazy_library(data: object) -> str | None:
    """The engine that a lazy frame belongs to, found without importing any."""
    for kind in type(data).__mro__:
        library = kind.__module__.lstrip("_").partition(".")[0]
        if _LAZY_FRAMES.get(library) == kind.__name__:
            return library
    return None


def open_frame(data: Any, options: Options) -> Table:
    """The columns of an object that is already in memory. Nothing is copied or changed."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(data, pandas.DataFrame):
        return _from_pandas(data, options)
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(data, polars.DataFrame):
        names, notes = name_columns(data.columns, options.names)
        return Table(names, len(data), lambda place: _polars_column(data.to_series(place)), notes)
    if isinstance(data, np.ndarray | Mapping | list):
        return _from_pandas(_as_pandas(data), options)
    if not hasattr(data, "__arrow_c_stream__"):
        raise InputError(f"The data must be {_KINDS}, not a {type(data).__name__}.")
    try:
        arrow = pa.RecordBatchReader.from_stream(data).read_all()
    except pa.ArrowInvalid as error:
        raise InputError(f"The data must be {_KINDS}, not a single column.") from error
    arrow = arrow.drop_columns([n for n in arrow.column_names if n.startswith(PANDAS_INDEX)])
    names, notes = name_columns(arrow.column_names, options.names)
    return Table(names, arrow.num_rows, arrow.column, notes)


def _polars_column(series: Any) -> Raw:
    import polars as pl

    if series.dtype in (pl.Int128, pl.UInt128, pl.Null, pl.Object):  # Arrow lacks these.
        return pa.array([spelled(value) for value in series], pa.string())
    return series.to_arrow()


def _as_pandas(data: Any) -> Any:
    import pandas as pd

    if isinstance(data, np.ndarray) and data.ndim != (1 if data.dtype.names else 2):
        raise InputError(f"An array must be rows by columns, but its shape is {data.shape}.")
    try:
        return pd.DataFrame(data if isinstance(data, np.ndarray | list) else dict(data))
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not a table: {error}.") from error


def _from_pandas(frame: Any, options: Options) -> Table:
    named = {options.label, *options.sensitive, options.weight, options.unit}
    named.update(options.features or ())
    in_index = [n for n in frame.index.names if n and n in named and n not in frame.columns]
    if in_index:
        frame = frame.reset_index(in_index)
    headings = frame.columns.tolist()
    flat = ["_".join(filter(None, map(spelled, h))) if type(h) is tuple else h for h in headings]
    names, notes = name_columns(flat, options.names)
    return Table(names, len(frame), lambda place: _pandas_column(frame.iloc[:, place]), notes)


def _pandas_column(series: Any) -> Raw:
    """A pandas column as NumPy numbers where it already is that, and otherwise as Arrow."""
    import pandas as pd

    kind = series.dtype
    if isinstance(kind, np.dtype) and kind.kind in "iuf":
        return series.to_numpy()
    if isinstance(kind, pd.SparseDtype):
        return _pandas_column(series.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        return _pandas_column(series.dt.to_timestamp())
    if isinstance(kind, pd.IntervalDtype):
        return _as_text(series)
    if isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind not in "iufbM":
        codes = series.array.codes
        words = pa.array([spelled(name) for name in kind.categories], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), words)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return _as_text(series)


def _as_text(series: Any) -> Raw:
    """For values of mixed or unusual types, which are then read as a file's would be."""
    return pa.array([spelled(value) for value in series], pa.string(), mask=series.isna().values)
