"""Tell features from identifiers and free text, and find the column that marks one person."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.data.cells.values import Values
from fairbound.data.population import Population
from fairbound.data.ranks import examples

# With fewer distinct values than this, a column is never taken for an identifier.
_FEWEST_VALUES = 20
# A value that comes more often than this, on average, marks a place or a kind and not a person.
_MOST_REPEATS = 50
# The fewest chance events whose absence counts as evidence.
_TELLING = 8
_SENTENCE_WORDS = 6
_LEAST_CODE = 100_000
# Values repeat less in fewer rows, so a small sample is judged as it would look with up to so many.
_ROWS_JUDGED = 50_000
_FREE_TEXT = "free text"

_NAMED_ID = re.compile(r"(^|[\W_])((?i:id|uuid|guid))$|[a-z](Id|ID)$|^(?i:id)[\W_]")
_NAMED_PLACE = re.compile(
    r"zip|post|tract|block|area|region|district|county|city|branch|store|school|site", re.IGNORECASE
)


def why_no_feature(name: str, values: Values, population: Population) -> str | None:
    """Why a column says nothing that would hold for other people, if that is so."""
    if not _could_identify(values):
        return None
    variety = _variety(values, population)
    mostly_distinct = variety > 1 / 2
    if values.kind == "number" and not _are_lettered_codes(values):
        if _is_counter(values, variety):
            return "identifier: a row counter"
        return "identifier: a numeric id" if mostly_distinct and _named_as_id(name) else None
    if variety > 1 / 10 and values.kind == "category" and _is_prose(values):
        return _FREE_TEXT
    return "identifier: a different value in most rows" if mostly_distinct else None


def find_unit(
    columns: Mapping[str, Values], suspects: Iterable[str], population: Population
) -> str | None:
    """The column among `suspects` whose repeated values are the same person again, if any.

    A person keeps their group from row to row. So does a segregated postcode, so the column must
    also be an identifier by itself or by name, or keep most other columns constant too.
    """
    found = [name for name in suspects if _marks_people(name, columns, population)]
    return min(found, key=lambda n: (not _named_as_id(n), -columns[n].present, n), default=None)


def unit_codes(values: Values, others: Codes) -> Codes:
    """One code a person. Rows with no value are each their own, unless `others` are equal too."""
    return np.where(values.index < values.distinct, values.index, values.distinct + others)


def least_distinct(seen: Floats | Indices, undrawn: float = math.inf) -> float:
    """Chao's lower estimate of a table's different values, from how often a sample has each.

    It adds no more values than there are `undrawn` rows to hold them.
    """
    once, twice = float(np.count_nonzero(seen == 1)), float(np.count_nonzero(seen == 2))
    return len(seen) + once * (once - 1) / (2 * (twice + 1) + once * float(seen.sum()) / undrawn)


def _variety(values: Values, population: Population) -> float:
    """The different values for each row that has one."""
    table = len(population) if population.tally is None else population.tally.rows.sum()
    growth = max(min(float(table), _ROWS_JUDGED) / len(population), 1)
    distinct = min(values.distinct * growth, least_distinct(values.counts[:-1]))
    return distinct / (values.present * growth)


def _could_identify(values: Values) -> bool:
    if values.distinct < max(_FEWEST_VALUES, len(values.index) / 1000):
        return False
    return values.kind == "category" or (values.kind == "number" and values.whole)


def _named_as_id(name: str) -> bool:
    return bool(_NAMED_ID.search(name)) and not _NAMED_PLACE.search(name)


def _are_lettered_codes(values: Values) -> bool:
    """Long numbers with a letter after them, such as 48213377K, are no amounts."""
    has_letter = len(values.reading.measured_in or "") == 1
    return has_letter and bool(np.median(values.numbers) >= _LEAST_CODE)


def _span(values: Values) -> float:
    return float(values.numbers[-1] - values.numbers[0] + 1)


def _is_counter(values: Values, variety: float) -> bool:
    """Whole numbers that repeat far less than any quantity with so narrow a range would."""
    rows, span = values.present, _span(values)
    by_chance = rows + span * math.expm1(-rows / span)
    unbroken = values.distinct >= 0.95 * span and variety > 1 / 2
    return unbroken or (by_chance >= _TELLING and rows - values.distinct <= by_chance / 8)


def _is_prose(values: Values) -> bool:
    words = values.words[:: len(values.words) // 1000 + 1]
    return sum(len(word.split()) for word in words) >= _SENTENCE_WORDS * len(words)


def _marks_people(name: str, columns: Mapping[str, Values], population: Population) -> bool:
    values = columns[name]
    if not _could_identify(values) or values.present < len(population) / 2:
        return False
    if values.distinct == values.present and population.tally is not None:
        return _repeats_by_weight(name, values, population.tally.people)
    if values.distinct == values.present or _variety(values, population) < 1 / _MOST_REPEATS:
        return False
    repeats = _Repeats(values)
    keeps_group = repeats.keep(population.group)
    if (reason := why_no_feature(name, values, population)) is not None:
        # An identifier with a handful of repeats gives no evidence but that they agree.
        agreed = repeats.changes(population.group) == 0 if keeps_group is None else keeps_group
        return agreed and reason != _FREE_TEXT
    if not keeps_group or _NAMED_PLACE.search(name):
        return False
    if _named_as_id(name):
        return True
    if values.kind == "number" and _span(values) > 3 * values.distinct:
        return False
    others = [population.label, *(other.index for key, other in columns.items() if key != name)]
    verdicts = [verdict for codes in others if (verdict := repeats.keep(codes)) is not None]
    return len(verdicts) > 1 and sum(verdicts) >= len(verdicts) / 2


def _repeats_by_weight(name: str, values: Values, people: Floats) -> bool:
    """A frequency weight repeats its row's id. A bare counter only numbers the lines of a tally."""
    is_id = _named_as_id(name) or (values.kind == "category" and not _is_prose(values))
    repeats = is_id and people.max() > 1 and people.mean() <= _MOST_REPEATS
    return bool(repeats and (people == people.round()).all())


class _Repeats:
    """The values of a column that come more than once."""

    def __init__(self, values: Values) -> None:
        self.index = values.index
        self.repeated = np.append(values.counts[:-1] > 1, False)
        self.sizes, self.how_many = np.unique(values.counts[self.repeated], return_counts=True)
        self.example = examples(values.index, len(self.repeated)).take(values.index)

    def changes(self, codes: Codes) -> int:
        """How many of the repeated values have rows that differ in `codes`."""
        differ = np.zeros(len(self.repeated), dtype=np.bool_)
        differ[self.index[codes != codes.take(self.example)]] = True
        return int(np.count_nonzero(differ & self.repeated))

    def keep(self, codes: Codes) -> bool | None:
        """Whether `codes` stay the same within each value; None if chance would do that too."""
        shares = np.sort(np.bincount(codes))[-50:] / len(codes)
        by_chance = self.how_many @ (1 - (shares ** self.sizes[:, None]).sum(axis=1))
        return bool(self.changes(codes) <= by_chance / 20) if by_chance >= _TELLING else None
