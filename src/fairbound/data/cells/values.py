"""One column in the form that the rest of the layer works on: distinct values, and an index."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.data.cells.dates import read_date, spell_date
from fairbound.data.cells.numbers import as_written, read_number
from fairbound.data.cells.words import spelled
from fairbound.data.ranks import rank

Kind = Literal["number", "date", "category", "nested"]


@dataclass(frozen=True)
class Reading:
    """How to read one column. What is None is settled by the column's own values.

    `usual_decimal` is the mark of the file's other columns, which breaks a tie. `missing` holds
    folded marks beside the usual ones, and `recode` is the user's new name for each value.
    `measured_in` is a word that follows every number, and `single` numbers came as 32-bit floats.
    """

    kind: Kind | None = None
    decimal: str | None = None
    usual_decimal: str = "."
    day_first: bool | None = None
    missing: frozenset[str] = frozenset()
    recode: Mapping[str, object] = field(default_factory=dict)
    measured_in: str | None = None
    single: bool = False

    def number(self, word: str) -> float:
        """A number from the options, or a date if that is what the column holds; or NaN."""
        if self.kind == "date":
            return read_date(word.strip(), day_first=bool(self.day_first))
        return read_number(word.strip(), ".")

    def missing_numbers(self) -> list[float]:
        """The numbers, such as -999, that the user says stand for no value."""
        commas = self.kind != "date" and (self.decimal or self.usual_decimal) == ","
        marks = [
            read_number(mark, ",") if commas and "," in mark else self.number(mark)
            for mark in self.missing
        ]
        if self.single:
            with np.errstate(over="ignore"):
                marks += np.array(marks, dtype=np.float32).tolist()
        return sorted(set(filter(math.isfinite, marks)))


@dataclass(frozen=True, eq=False)
class Values:
    """`index[row]` points into the ascending `numbers`, then the sorted `words`, then to "missing".

    Every number and word occurs in some row. Dates are days since 1970. `reading` is now settled,
    so that other rows of the same column can be read alike. `notes` are for the user.
    """

    index: Codes
    numbers: Floats
    words: tuple[str, ...]
    reading: Reading
    notes: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        """What the column holds."""
        return self.reading.kind or "category"

    @property
    def distinct(self) -> int:
        """The number of different values, and so the index of a missing one."""
        return len(self.numbers) + len(self.words)

    @cached_property
    def counts(self) -> Indices:
        """The rows that hold each value, and last, those that hold none."""
        return np.bincount(self.index, minlength=self.distinct + 1)

    @property
    def present(self) -> int:
        """The number of rows that hold a value."""
        return len(self.index) - int(self.counts[-1])

    @property
    def whole(self) -> bool:
        """Whether every number is a whole one that a float holds exactly."""
        return bool((self.numbers == np.floor(self.numbers.clip(-(2**53), 2**53))).all())

    def spell(self, number: float) -> str:
        """One of this column's numbers, as a person would write it."""
        return spell_date(number) if self.kind == "date" else spelled(number)

    def names(self) -> list[str]:
        """Every value as text."""
        if self.kind == "number" and self.whole:
            return [*map(str, self.numbers.astype(np.int64).tolist()), *self.words]
        numbers = self.numbers.tolist()
        written = map(as_written, numbers) if self.reading.single else numbers
        return [*map(self.spell, written), *self.words]

    def per_row(self, index: Codes | None = None) -> Floats:
        """The number, or NaN, of each row or of each entry of `index`."""
        padded = np.append(self.numbers, np.full(len(self.words) + 1, np.nan))
        return padded.take(self.index if index is None else index)


def gather(
    index: Codes,
    numbers: Floats,
    words: Sequence[str | None],
    reading: Reading,
    notes: Sequence[str] = (),
) -> Values:
    """Sort and merge a column's entries. `index` points into `numbers` followed by `words`.

    NaN and None are missing, and so is the index after the last word.
    """
    known = ~np.isnan(numbers)
    distinct_numbers, ranks = rank(numbers[known] + 0.0)
    distinct_words = sorted({word for word in words if word is not None})
    places = {word: place for place, word in enumerate(distinct_words, len(distinct_numbers))}
    missing = len(distinct_numbers) + len(distinct_words)
    target = np.full(len(numbers) + len(words) + 1, missing, dtype=np.int32)
    target[: len(numbers)][known] = ranks
    target[len(numbers) : -1] = [missing if word is None else places[word] for word in words]
    return Values(target.take(index), distinct_numbers, (*distinct_words,), reading, (*notes,))
