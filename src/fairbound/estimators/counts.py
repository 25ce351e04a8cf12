"""The papers' estimator: count the rows in each cell."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from fairbound.arrays import Codes
from fairbound.compiled import kernel
from fairbound.data.rows import Rows
from fairbound.estimators.estimate import Estimate, observe


class Partition(NamedTuple):
    """Each row's cell, and how many cells there are."""

    cell: Codes
    cells: int


class Counts:
    """Plug-in masses, which are exact for the table and overstate a sparse table's population."""

    name = "counts"

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._players = list(rows.players.values())
        self.screened_out: Mapping[int, float] = {
            player: 0.0
            for player, columns in enumerate(self._players)
            if all(len(rows.columns[column].levels) == 1 for column in columns)
        }
        self._by_level = [_rows_by_level(c.codes, len(c.levels)) for c in rows.columns]

    def estimate(self, subset: Collection[int]) -> Estimate:
        return self.read(reduce(self.extend, subset, self.start()))

    def best_estimate(self) -> Estimate:
        return self._whole

    @cached_property
    def _whole(self) -> Estimate:
        return self.estimate(range(len(self._players)))

    def start(self) -> Partition:
        return Partition(np.zeros(len(self.rows), np.int32), 1)

    def extend(self, state: Partition, player: int) -> Partition:
        for column in self._players[player]:
            state = refine(state, self.rows.columns[column].codes, self._by_level[column])
        return state

    def read(self, state: Partition) -> Estimate:
        masses = observe(self.rows, state.cell, state.cells)
        return Estimate(masses, masses, state.cell, self.rows)

    def parts(self, size: int) -> Sequence[Self]:
        return [self]

    def in_sample(self) -> Self:
        return self


def refine(state: Partition, codes: Codes, by_level: Codes) -> Partition:
    """Split every cell by one column, whose rows `by_level` lists level by level."""
    return Partition(*_refine(state.cell, state.cells, codes, by_level))


@kernel
def _rows_by_level(codes: Codes, levels: int) -> Codes:
    """The rows in the order of their codes, by a counting sort."""
    next_place = np.zeros(levels + 1, np.int32)
    for code in codes:
        next_place[code + 1] += 1
    for level in range(levels):
        next_place[level + 1] += next_place[level]
    order = np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        order[next_place[codes[row]]] = row
        next_place[codes[row]] += 1
    return order


@kernel
def _refine(cell: Codes, cells: int, codes: Codes, by_level: Codes) -> tuple[Codes, int]:
    """Taking one level at a time needs one slot for each old cell, however many levels exist."""
    child = np.zeros(cells, np.int32)  # One more than the newest child's number.
    refined = np.empty(len(cell), np.int32)
    made = made_before_level = 0
    level = -1
    for position in range(len(by_level)):
        row = np.uint32(by_level[position])  # Unsigned indices spare the test for a negative one.
        if codes[row] != level:
            level, made_before_level = codes[row], made
        parent = np.uint32(cell[row])
        is_new = child[parent] <= made_before_level
        made += is_new
        child[parent] = made if is_new else child[parent]
        refined[row] = child[parent] - 1
    return refined, made
