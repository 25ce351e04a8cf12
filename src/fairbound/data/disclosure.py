"""What a result may not describe, because too few people are behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.data.rows import Rows

FEWEST_SHOWN = 10


@dataclass(frozen=True)
class Withheld:
    """The groups and labels of fewer than `FEWEST_SHOWN` people.

    A result names them, and gives neither their sizes nor their rates.
    """

    groups: tuple[str, ...]
    labels: tuple[str, ...]


def too_few(names: Sequence[str], people: Floats) -> tuple[str, ...]:
    """The names that have too few `people[name]` to be described."""
    return tuple(name for name, count in zip(names, people, strict=True) if count < FEWEST_SHOWN)


def people_counted(rows: Rows, codes: Codes, levels: int) -> Floats:
    """The people that each row adds to its level. A person with many rows counts once in it."""
    if rows.unit is None:
        return rows.people
    _, firsts = np.unique(rows.unit.astype(np.int64) * levels + codes, return_index=True)
    is_first = np.zeros(len(rows))
    is_first[firsts] = 1
    return is_first
