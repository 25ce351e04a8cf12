"""Decide what a column of text holds. The work is done once for each distinct cell."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.data.cells.dates import likeliest_day_first, read_date
from fairbound.data.cells.numbers import (
    has_padded_codes,
    is_number,
    likeliest_decimal,
    read_number,
    split_measure,
)
from fairbound.data.cells.values import Reading, Values, gather
from fairbound.data.cells.words import MISSING_AMONG_NUMBERS, folded, missing_marks, spelled, tidy
from fairbound.errors import listed

# Numbers among words, such as 1, 2 and "3+", stay categories unless there are more than this.
_FEW_NUMBERS = 20
_FEW_STRAYS = 5
_PROBES = 200
_TRUTHS = {"true": "True", "false": "False"}
_AMBIGUOUS_DATES = (
    "could have the day or the month first, so its dates are read as categories. "
    "Settle it with day_first=True or False (--day-first, --no-day-first)."
)


def read_words(
    index: Codes, cells: Sequence[str], reading: Reading, plain: Floats | None = None
) -> Values:
    """Type a column. `index` points into the numbers already read, `plain`, and then `cells`."""
    plain = np.empty(0) if plain is None else plain
    words, notes = _recoded([tidy(cell) for cell in cells], reading)
    marks = missing_marks(set(words), reading.missing)
    real = sorted(set(words) - marks)
    numbers: dict[str, float] = {}
    if reading.kind in (None, "number"):
        numbers, reading = _as_numbers(real, len(plain), reading)
    if reading.kind in (None, "date") and not len(plain):
        numbers, reading, doubts = _as_dates(real, reading)
        notes += doubts
    if reading.kind not in ("number", "date"):
        truths = all(word.casefold() in _TRUTHS for word in real)
        names = [None if w in marks else _TRUTHS[w.casefold()] if truths else w for w in words]
        levels = [*map(spelled, plain.tolist()), *names]
        return gather(index, np.empty(0), levels, replace(reading, kind="category"), notes)

    strays = [
        None if word in numbers or word in marks or word.lower() in MISSING_AMONG_NUMBERS else word
        for word in words
    ]
    found = np.append(plain, [numbers.get(word, math.nan) for word in words])
    if reading.missing:
        found[np.isin(found, reading.missing_numbers())] = np.nan
    # A stray word points past the numbers, into the words; so does a missing cell.
    target = np.arange(len(found) + 1, dtype=np.int32)
    target[np.append(np.isnan(found), True)] += len(words)
    return gather(target.take(index), found, strays, reading, notes)


def _recoded(words: list[str], reading: Reading) -> tuple[list[str], list[str]]:
    if not reading.recode:
        return words, []
    new_names = {folded(old): tidy(spelled(new)) for old, new in reading.recode.items()}
    marks = missing_marks(set(words), reading.missing)
    keys = [folded(word) for word in words]
    absent = [old for old in reading.recode if old != "*" and folded(old) not in keys]
    renamed = [
        new_names.get(key, word if word in marks else new_names.get("*", word))
        for key, word in zip(keys, words, strict=True)
    ]
    return renamed, [f"never holds {listed(absent)}, which `recode` names."] if absent else []


def _as_numbers(words: list[str], plain: int, reading: Reading) -> tuple[dict[str, float], Reading]:
    """The words that are numbers, and the reading settled on "number" if that is what they are."""
    settled = reading.kind is not None
    measure = reading.measured_in or (None if plain else _common_measure(words))
    amounts = words
    if measure is not None:
        parts = zip(words, map(split_measure, words), strict=True)
        amounts = [amount if own == measure else word for word, (amount, own) in parts]
    if not settled and (has_padded_codes(amounts) or not (plain or _some_are_numbers(amounts))):
        return {}, reading
    decimal = reading.decimal or likeliest_decimal(amounts, reading.usual_decimal)
    numbers = _known(words, [read_number(amount, decimal) for amount in amounts])
    if settled or _prevail(plain + len(numbers), words, numbers):
        return numbers, replace(reading, kind="number", decimal=decimal, measured_in=measure)
    return {}, reading


def _common_measure(words: list[str]) -> str | None:
    """The word after every one of many numbers, as in "36 months". A mixture is left as text."""
    if len(words) <= _FEW_NUMBERS or not any(split_measure(w)[1] for w in _probes(words)):
        return None
    found = [own for amount, own in map(split_measure, words) if is_number(amount)]
    return found[0] if len(found) > _FEW_NUMBERS and len(set(found)) == 1 else None


def _as_dates(words: list[str], reading: Reading) -> tuple[dict[str, float], Reading, list[str]]:
    settled = reading.kind is not None
    if not settled and not _some_are_dates(words):
        return {}, reading, []
    day_first = likeliest_day_first(words) if reading.day_first is None else reading.day_first
    dates = _known(words, [read_date(word, day_first=bool(day_first)) for word in words])
    if not settled and not _prevail(len(dates), words, dates):
        return {}, reading, []
    if day_first is None:
        return {}, reading, [_AMBIGUOUS_DATES]
    return dates, replace(reading, kind="date", day_first=day_first), []


def _probes(words: list[str]) -> list[str]:
    return [word for word in words[:: len(words) // _PROBES + 1] if not word[0].isalpha()]


def _some_are_numbers(words: list[str]) -> bool:
    return any(map(is_number, _probes(words)))


def _some_are_dates(words: list[str]) -> bool:
    probes = [word for word in words[:: len(words) // _PROBES + 1] if len(word) >= 6]
    return any(not math.isnan(read_date(w, day_first=f)) for w in probes for f in (True, False))


def _known(words: list[str], numbers: list[float]) -> dict[str, float]:
    return {w: number for w, number in zip(words, numbers, strict=True) if not math.isnan(number)}


def _prevail(count: int, words: list[str], read: dict[str, float]) -> bool:
    """Whether `count` numbers outweigh the words that could not be read."""
    strays = sum(word not in read and word.lower() not in MISSING_AMONG_NUMBERS for word in words)
    return count > (_FEW_NUMBERS if strays else 0) and strays <= max(_FEW_STRAYS, count // 10)
