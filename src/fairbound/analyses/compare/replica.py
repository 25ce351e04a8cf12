"""Learn a model's decisions back from the table's columns, without showing any row its own."""

from itertools import product

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.data.rows import Column, Rows
from fairbound.estimators.folds import evenly_spaced
from fairbound.solvers.frontier.merging import kinds_of

_FOLDS = 3
_MOST_LEVELS = 64
_MOST_PEOPLE = 50_000
# So many people with the same values are too many for their labels to be a fluke.
_CROWD = 100


def replicated(rows: Rows, target: Codes, seed: int) -> Codes:
    """Each row's `target`, as guessed from its features and group by trees fit to other rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    matrix = np.column_stack([*(_ranks(c, rows.weight) for c in rows.columns), rows.group])
    kind, first = kinds_of(matrix.astype(np.float64))
    by_kind, by_person = _folds(rows, kind, first, seed)
    is_crowded = (_people_of(rows, kind) >= _CROWD)[kind]
    trees = HistGradientBoostingClassifier(
        max_iter=60,
        learning_rate=0.2,
        max_leaf_nodes=16,
        categorical_features=[*(column.numbers is None for column in rows.columns), False],
        early_stopping=False,
        random_state=0,
    )
    guess = np.zeros_like(target)
    # One thread keeps the sums, and so the trees, the same on every machine.
    with threadpool_limits(1, user_api="openmp"):
        for kinds, persons in product(range(_FOLDS), repeat=2):
            scored = (by_kind == kinds) & (by_person == persons)
            # What was memorised of a row could be copied from its equals, or from its person's.
            teaching = ((by_kind != kinds) & (by_person != persons)) | is_crowded
            if scored.any() and teaching.any():
                seen = _drawn(rows, np.flatnonzero(teaching))
                guess[scored] = trees.fit(matrix[seen], target[seen]).predict(matrix[scored])
    return guess


def _folds(rows: Rows, kind: Codes, first: Indices, seed: int) -> tuple[Indices, Indices]:
    """Each row's fold among kinds of equal rows, and among people.

    The two agree, and so cost one fit a fold, unless kinds and people cut across each other.
    """
    by_kind = (np.random.default_rng(seed).permutation(len(first)) % _FOLDS)[kind]
    if rows.unit is None:
        return by_kind, by_kind
    _, earliest, person = np.unique(rows.unit, return_index=True, return_inverse=True)
    by_person = by_kind[earliest][person]
    return by_person[first][kind], by_person


def _people_of(rows: Rows, kind: Codes) -> Floats:
    """How many different people have each kind of row."""
    if rows.unit is None:
        return np.asarray(np.bincount(kind, rows.people), np.float64)
    distinct = np.unique(rows.unit.astype(np.int64) * len(rows) + kind)
    return np.bincount(distinct % len(rows)).astype(np.float64)


def _drawn(rows: Rows, pool: Indices) -> Indices:
    """A row for each person in the pool, by weight."""
    size = min(max(int(rows.people[pool].sum()), len(pool)), _MOST_PEOPLE)
    return pool[evenly_spaced(rows.weight[pool], size, 0.5)]


def _ranks(column: Column, weight: Floats) -> Indices:
    """Numbers in their order, with gaps last. Levels from the commonest, with rare ones pooled."""
    if column.numbers is not None:
        return np.unique(column.numbers, return_inverse=True)[1]
    rank = np.argsort(np.argsort(-np.bincount(column.codes, weight), kind="stable"))
    return np.asarray(np.minimum(rank, _MOST_LEVELS - 1)[column.codes])
