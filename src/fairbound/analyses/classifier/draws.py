"""Random draws that depend only on a row's content, so that predictions repeat."""

from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fairbound.arrays import Floats, Indices

Keys = NDArray[np.uint64]


def row_keys(features: Any) -> Keys:
    """A hash of each row. Equal numbers hash alike whatever their type or container."""
    if sparse.issparse(features):
        entries = sparse.coo_array(features, copy=True)
        entries.sum_duplicates()
        keys = np.zeros(entries.shape[0], dtype=np.uint64)
        np.add.at(keys, entries.row, _placed(_number_keys(entries.data), entries.col))
        return keys
    return _table_keys(features, _column_keys)


def id_keys(ids: Any) -> Keys:
    """A hash of each row's identifier. Every digit counts, where `row_keys` keeps about seven."""
    return _table_keys(ids, _spelled_keys)


def draw(chances: Floats, keys: Keys, salt: int) -> Indices:
    """For each row, one class from `chances[row, class]`."""
    uniform = (_mixed(keys ^ _mixed(np.array([salt + 1]))) >> np.uint64(11)) / 2.0**53
    *edges, total = accumulate(chances.T)
    return np.asarray(sum(edge <= uniform * total for edge in edges))


def _table_keys(rows: Any, column_keys: Callable[["pd.Series"], Keys]) -> Keys:
    table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(_flat(rows))
    keys = np.zeros(len(table), dtype=np.uint64)
    for position, (_, column) in enumerate(table.items()):
        keys += _placed(column_keys(column.infer_objects()), np.array([position]))
    return keys


def _flat(features: Any) -> NDArray[Any]:
    array = np.asarray(features, dtype=object if isinstance(features, list) else None)
    return array.reshape(len(array), -1)


def _column_keys(column: "pd.Series") -> Keys:
    if pd.api.types.is_numeric_dtype(column):
        return _number_keys(column.to_numpy(np.float64, na_value=np.nan))
    # A column's type can depend on the other rows of its batch, so each value is judged alone.
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        # Lists of tokens and dictionaries have no hash, so their text stands in.
        hashable = column.map(lambda value: value if isinstance(value, Hashable) else str(value))
        codes, values = pd.factorize(hashable, use_na_sentinel=False)
    numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").to_numpy(np.float64)
    is_text = np.isnan(numbers) & ~pd.isna(values)
    return np.asarray(np.where(is_text, _text_keys(values), _number_keys(numbers))[codes])


def _spelled_keys(column: "pd.Series") -> Keys:
    """A whole number is spelled alike as an integer, a float or text."""
    return _text_keys(int(v) if isinstance(v, float) and v.is_integer() else v for v in column)


def _text_keys(values: Iterable[object]) -> Keys:
    return np.asarray(pd.util.hash_array(np.array([str(value) for value in values], dtype=object)))


def _number_keys(numbers: NDArray[Any]) -> Keys:
    """The bits of each number at single precision, which ignores rounding in earlier steps."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32) + np.float32(0)
    return np.where(np.isnan(single), np.float32("nan"), single).view(np.uint32).astype(np.uint64)


def _placed(keys: Keys, position: NDArray[Any]) -> Keys:
    """Each value's term in its row's hash. Zero adds nothing, so sparse and dense rows agree."""
    return _mixed(keys * (_mixed(position + 1) | np.uint64(1)))


def _mixed(keys: NDArray[Any]) -> Keys:
    return np.asarray(pd.util.hash_array(keys.astype(np.uint64)))
