"""Split rows at random into folds and blocks, keeping each person whole."""

from dataclasses import replace

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.data.rows import Rows

FOLDS = 5


def assign_folds(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Codes]:
    """The rows, split where an entry stands for several people, and the fold of each.

    Equal rows are different people, so each draws its own fold. Keeping them together would hide
    every combination from the model that scores it, and dealing them evenly would leak it.
    """
    if rows.unit is not None:
        return rows, (rng.permutation(int(rows.unit.max()) + 1) % FOLDS).astype(np.int32)[rows.unit]
    copies = np.maximum(rows.people.round(), 1).astype(np.int64)
    alone, repeated = np.flatnonzero(copies == 1), np.flatnonzero(copies > 1)
    in_fold = np.zeros((len(rows), FOLDS), np.int64)
    in_fold[repeated] = rng.multinomial(copies[repeated], np.full(FOLDS, 1 / FOLDS))
    # Dealing in order of outcome gives every fold the same mix of groups and labels.
    alone = alone[np.lexsort((rng.random(len(alone)), rows.label[alone], rows.group[alone]))]
    in_fold[alone, np.arange(len(alone)) % FOLDS] = 1
    entry, fold = np.nonzero(in_fold)
    if len(repeated) == 0:
        return rows, fold.astype(np.int32)
    split, share = take(rows, entry), in_fold[entry, fold] / copies[entry]
    return replace(
        split,
        weight=split.weight * share,
        people=split.people * share,
        squared_weight=split.squared_weight * share,
    ), fold.astype(np.int32)


def random_blocks(rows: Rows, size: int, rng: np.random.Generator) -> list[Indices]:
    """Blocks of about `size` rows that together hold every row once."""
    person = np.arange(len(rows)) if rows.unit is None else rows.unit
    people = int(person.max()) + 1
    # A block must hold many people for its own variance to mean something.
    count = max(1, min(len(rows) // size, people // 200))
    block = (rng.permutation(people) % count)[person]
    blocks = np.split(np.argsort(block, kind="stable"), np.cumsum(np.bincount(block))[:-1])
    return [positions for positions in blocks if len(positions)]


def evenly_spaced(weight: Floats, size: int, offset: float) -> Indices:
    """`size` positions, each as often as its weight says, to within one. `offset` is in (0, 1)."""
    running = np.cumsum(weight)
    return np.asarray(np.searchsorted(running, (np.arange(size) + offset) * (running[-1] / size)))


def take(rows: Rows, positions: Indices) -> Rows:
    """The rows at these positions."""
    columns = tuple(
        replace(
            c, codes=c.codes[positions], numbers=None if c.numbers is None else c.numbers[positions]
        )
        for c in rows.columns
    )
    unit = None if rows.unit is None else np.unique(rows.unit[positions], return_inverse=True)[1]
    return replace(
        rows,
        columns=columns,
        group=rows.group[positions],
        label=rows.label[positions],
        weight=rows.weight[positions],
        people=rows.people[positions],
        squared_weight=rows.squared_weight[positions],
        unit=None if unit is None else unit.astype(np.int32),
        predictions={name: scores[positions] for name, scores in rows.predictions.items()},
    )
