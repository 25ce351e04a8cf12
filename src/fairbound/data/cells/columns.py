"""Turn a NumPy or Arrow column of any type into `Values`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairbound.arrays import Codes, Flags, Indices
from fairbound.data.cells.dates import SECONDS_A_DAY, spell_date
from fairbound.data.cells.numbers import PLAIN, as_written
from fairbound.data.cells.text import read_words
from fairbound.data.cells.values import Reading, Values
from fairbound.data.cells.words import spelled
from fairbound.data.ranks import rank

# A NumPy array of numbers, or an Arrow array, chunked or not.
Raw = Any

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EXACT_IN_A_FLOAT = 2**53
# Below this many distinct cells, Python reads them faster than Arrow compiles a pattern.
_MANY_CELLS = 200
# Python cannot print a date outside the years 1 to 9999.
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896


def read_column(raw: Raw, reading: Reading, keep: Indices | None = None) -> Values:
    """Type the rows of `raw` that `keep` lists, or all of them."""
    if isinstance(raw, np.ndarray):
        reading = replace(reading, single=True) if raw.dtype == np.float32 else reading
        return _read_numbers(raw if keep is None else raw.take(keep), reading)
    if pa.types.is_nested(raw.type):
        rows = len(raw if keep is None else keep)
        return Values(np.zeros(rows, np.int32), np.empty(0), (), replace(reading, kind="nested"))
    if pa.types.is_dictionary(raw.type):
        if pa.types.is_integer(raw.type.value_type):
            reading = replace(reading, kind=reading.kind or "category")
        if not _is_text(raw.type.value_type):
            raw = raw.cast(raw.type.value_type)
    if pa.types.is_temporal(raw.type) and not pa.types.is_interval(raw.type):
        if pa.types.is_timestamp(raw.type) or pa.types.is_date(raw.type):
            return _read_numbers(_kept(_days(raw), keep), reading, dates=True)
        return _read_numbers(_kept(_days(raw) * SECONDS_A_DAY, keep), reading)
    if pa.types.is_float32(raw.type):
        reading = replace(reading, single=True)
    if _is_quantity(raw) or (reading.kind == "number" and pa.types.is_integer(raw.type)):
        return _read_numbers(_kept(as_numpy(raw), keep), reading)
    return _read_text(raw, reading, keep)


def read_names(raw: Raw, reading: Reading, keep: Indices | None = None) -> Values:
    """`read_column` for groups and labels, where "25 years" is a name that options refer to."""
    values = read_column(raw, reading, keep)
    if values.reading.measured_in is None:
        return values
    return read_column(raw, replace(reading, kind="category"), keep)


def as_numpy(array: Raw) -> NDArray[Any]:
    """An Arrow array of numbers, with NaN for null. Arrow's `to_numpy` would import pandas."""
    if not pa.types.is_integer(array.type):
        array = array.cast(pa.float64(), safe=False)
    if array.null_count:
        filled = np.full(len(array), np.nan)
        filled[as_flags(array.is_valid())] = as_numpy(array.drop_null())
        return filled
    parts = [np.from_dlpack(chunk) for chunk in getattr(array, "chunks", [array]) if len(chunk)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0, np.int64)])


def as_flags(array: Raw) -> Flags:
    """An Arrow array of Booleans, with False for null."""
    flags: Flags = as_numpy(array.cast(pa.int8())) == 1
    return flags


def as_arrow(numbers: NDArray[Any]) -> Raw:
    """A NumPy array of numbers. Arrow's `array` would import pandas."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def _kept(array: NDArray[Any], keep: Indices | None) -> NDArray[Any]:
    return array if keep is None else array.take(keep)


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_quantity(raw: Raw) -> bool:
    """Integers too long for a float are read as text, so that no two become one."""
    if not pa.types.is_integer(raw.type):
        return bool(pa.types.is_floating(raw.type) or pa.types.is_decimal(raw.type))
    return all(abs(end or 0) < _EXACT_IN_A_FLOAT for end in pc.min_max(raw).as_py().values())


def _days(raw: Raw) -> NDArray[Any]:
    ticks = as_numpy(raw.cast(pa.int32() if raw.type.bit_width == 32 else pa.int64()))
    if raw.type == pa.date32():
        return ticks.astype(np.float64)
    days: NDArray[Any] = ticks / _TICKS_A_SECOND[getattr(raw.type, "unit", "ms")] / SECONDS_A_DAY
    return days


def _read_numbers(array: NDArray[Any], reading: Reading, *, dates: bool = False) -> Values:
    if dates:
        array = array.clip(_FIRST_DAY, _LAST_DAY)
    if reading.kind == "number" and array.dtype.kind in "iu" and array.dtype.itemsize == 8:
        array = array.astype(np.float64)  # Long integers may then be equal, and must rank as one.
    distinct, index = rank(_as_integers(array))
    is_code = reading.kind == "category" or (reading.kind is None and _too_long(distinct))
    if reading.recode or is_code:
        spell = spell_date if dates else spelled
        codes = distinct.tolist()
        if reading.single:
            codes = [as_written(float(code)) for code in codes]
        cells = ["" if code != code else spell(code) for code in codes]
        return read_words(index, cells, replace(reading, decimal="."))
    numbers = distinct.astype(np.float64) + 0.0
    reading = replace(reading, kind="date" if dates else "number")
    usable = np.isfinite(numbers)
    if reading.missing:
        usable &= ~np.isin(numbers, reading.missing_numbers())
    if usable.all():
        return Values(index, numbers, (), reading)
    # Infinities sort to the two ends. They are no quantity, so each is a word of its own.
    infinite = np.isinf(numbers)
    words = tuple(map(str, numbers[infinite].tolist()))
    target = np.full(len(numbers), usable.sum() + len(words), dtype=np.int32)
    target[usable] = np.arange(usable.sum())
    target[infinite] = usable.sum() + np.arange(len(words))
    return Values(target.take(index), numbers[usable], words, reading)


def _as_integers(array: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers as signed integers, which are ranked without a sort."""
    if array.dtype.kind == "u" and array.dtype.itemsize < 8:
        return array.astype(np.int64)
    if array.dtype.kind == "f" and (array[:16] == np.floor(array[:16])).all():
        with np.errstate(invalid="ignore"):
            whole = array.astype(np.int32)
        if (whole == array).all():
            return whole
    return array


def _too_long(distinct: NDArray[Any]) -> bool:
    if distinct.dtype.kind == "f" or not len(distinct):
        return False
    return max(-int(distinct[0]), int(distinct[-1])) >= _EXACT_IN_A_FLOAT


def _read_text(raw: Raw, reading: Reading, keep: Indices | None) -> Values:
    index, cells = _encode(raw, keep)
    if not _is_text(cells.type):
        return read_words(index, [spelled(cell) for cell in cells.to_pylist()], reading)
    hurry = len(cells) > _MANY_CELLS and reading.kind in (None, "number")
    if not hurry or reading.recode or reading.missing:
        return read_words(index, cells.to_pylist(), reading)
    cells = pc.utf8_trim_whitespace(cells)
    plain = pc.match_substring_regex(cells, PLAIN[reading.decimal or reading.usual_decimal])
    is_plain = as_flags(plain)
    target = np.full(len(cells) + 1, len(cells), dtype=np.int32)
    target[np.argsort(~is_plain, kind="stable")] = np.arange(len(cells))
    numbers = as_numpy(cells.filter(plain).cast(pa.float64()))
    others = cells.filter(pc.invert(plain)).to_pylist()
    values = read_words(target.take(index), others, reading, numbers)
    # The shortcut holds unless the other cells show that points are thousands, or digits a code.
    expected = reading.decimal or reading.usual_decimal
    if not len(numbers) or (values.kind == "number" and values.reading.decimal == expected):
        return values
    return read_words(index, cells.to_pylist(), reading)


def _encode(raw: Raw, keep: Indices | None) -> tuple[Codes, Raw]:
    """Each kept row's place among the distinct cells that occur. A null points past the last."""
    fresh = not pa.types.is_dictionary(raw.type)
    if fresh:
        if raw.type == pa.string_view() or pa.types.is_null(raw.type):
            raw = raw.cast(pa.large_string())
        elif raw.type not in (pa.string(), pa.large_string(), pa.bool_()):
            raw = pa.array([spelled(cell) for cell in raw.to_pylist()], pa.large_string())
        raw = pc.dictionary_encode(raw)
    if isinstance(raw, pa.ChunkedArray):
        raw = raw.chunk(0) if raw.num_chunks == 1 else raw.combine_chunks()
    cells, places = raw.dictionary, as_numpy(raw.indices)
    if cells.type == pa.string_view():
        cells = cells.cast(pa.large_string())
    if raw.null_count:
        places = np.nan_to_num(places, nan=len(cells))
    places = places.astype(np.int32, copy=False)
    if fresh and keep is None:
        return places, cells
    used, index = rank(_kept(places, keep))
    used = used[used < len(cells)]
    cells = cells if len(used) == len(cells) else cells.take(as_arrow(used))
    return index, pc.fill_null(cells, "") if cells.null_count else cells
