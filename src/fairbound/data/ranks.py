"""Replace values by their ranks. Sorting and merging rows then needs only integers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairbound.arrays import Codes, Indices

_ROOM = 2**62


def rank(values: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The distinct values in ascending order, and the position of each value among them."""
    if values.dtype.kind == "i" and len(values):
        low = int(values.min())
        span = int(values.max()) - low + 1
        if span <= 4 * len(values) + 1024:
            return _rank_by_lookup(values, low, span)
        if span * 2 * len(values) < _ROOM:
            return _rank_by_packing(values, low)
    distinct, index = np.unique(values, return_inverse=True)
    return distinct, index.astype(np.int32)


def _rank_by_lookup(values: NDArray[Any], low: int, span: int) -> tuple[Indices, Codes]:
    offsets = np.subtract(values, low, dtype=np.int64) if low else values
    seen = np.zeros(span, dtype=np.bool_)
    seen[offsets] = True
    present = np.flatnonzero(seen)
    if len(present) == span:
        return present + low, offsets.astype(np.int32, copy=False)
    position = np.empty(span, dtype=np.int32)
    position[present] = np.arange(len(present))
    return present + low, position.take(offsets)


def _rank_by_packing(values: NDArray[Any], low: int) -> tuple[Indices, Codes]:
    """Sorts each value with its row in the low bits, which is several times faster than argsort."""
    bits = len(values).bit_length()
    packed = (np.subtract(values, low, dtype=np.int64) << bits) | np.arange(len(values))
    packed.sort()
    ordered = packed >> bits
    first = np.concatenate(([True], ordered[1:] != ordered[:-1]))
    index = np.empty(len(values), dtype=np.int32)
    index[packed & ((1 << bits) - 1)] = np.cumsum(first, dtype=np.int32) - 1
    return ordered[first] + low, index


def rank_rows(columns: Iterable[tuple[Codes, int]], length: int) -> tuple[Codes, Indices]:
    """Number the distinct rows in dictionary order. Each column comes with a bound on its codes.

    Returns each row's number, and one row for each number.
    """
    key, span = np.zeros(length, dtype=np.int64), 1
    for codes, size in columns:
        if span * size * 2 * length >= _ROOM:
            distinct, index = rank(key)
            key, span = index.astype(np.int64), len(distinct)
            if span == length:
                break
        key *= size
        key += codes
        span *= size
    distinct, index = rank(key)
    return index, examples(index, len(distinct))


def examples(codes: Codes, size: int) -> Indices:
    """One row that holds each code, or row 0 where none does."""
    rows = np.zeros(size, dtype=np.int64)
    rows[codes] = np.arange(len(codes))
    return rows
