"""Learn a model's decisions back from the table's columns, without showing any row its own."""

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
    # Equal rows share a fold, or what was memorised of one would be copied from the next.
    kind, first = kinds_of(matrix.astype(np.float64))
    fold = (np.random.default_rng(seed).permutation(len(first)) % _FOLDS)[kind]
    is_crowded = (np.bincount(kind, rows.people) >= _CROWD)[kind]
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
        for held_out in np.unique(fold):
            scored = fold == held_out
            seen = _drawn(rows, np.flatnonzero(~scored | is_crowded))
            guess[scored] = trees.fit(matrix[seen], target[seen]).predict(matrix[scored])
    return guess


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
