"""A second opinion on the label from boosted trees."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fairbound.arrays import Codes, Flags, Floats, Singles
from fairbound.data.rows import Rows
from fairbound.estimators.encoding import Encoding
from fairbound.estimators.folds import FOLDS
from fairbound.progress import progress_bar
from fairbound.threads import in_threads

_MOST_NATIVE_LEVELS = 64
_BINS = 255
_FEWEST_ROWS = 100


def boosted_labels(
    rows: Rows, encodings: Sequence[Encoding], fold: Codes, people: Floats, seed: int
) -> Floats:
    """P(label | columns) as [row, label], each row's from trees that never saw its fold."""
    prior = np.bincount(rows.label, rows.weight, len(rows.labels)) / rows.weight.sum()
    boosted = np.tile(prior, (len(rows), 1))
    with progress_bar("Boosting") as advance:
        jobs = in_threads(lambda k: _boost(rows, encodings, fold, people, k, seed), range(FOLDS))
        for held_out, posterior in enumerate(jobs):
            if posterior is not None:
                boosted[fold == held_out] = posterior
            advance((held_out + 1) / FOLDS)
    return boosted


def _boost(
    rows: Rows, encodings: Sequence[Encoding], fold: Codes, people: Floats, held_out: int, seed: int
) -> Floats | None:
    """P(label | columns) on one fold, or None where the others hold too little to learn from."""
    scored = fold == held_out
    person = np.arange(len(rows)) if rows.unit is None else rows.unit
    watching = (np.random.default_rng([seed, held_out]).random(int(person.max()) + 1) < 0.1)[person]
    training = ~scored & ~watching
    seen = np.unique(rows.label[training])
    watching &= ~scored & np.isin(rows.label, seen)
    if training.sum() < _FEWEST_ROWS or len(seen) < 2 or not (watching.any() and scored.any()):
        return None
    matrix, is_category = _features(rows, encodings, fold, held_out, training)
    if matrix.size == 0:
        return None
    size = people[training].sum()
    trees = HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=600,
        max_leaf_nodes=int(np.clip(np.sqrt(size) / 9, 4, 63)),
        l2_regularization=5.0,
        max_features=0.5,
        categorical_features=is_category,
        early_stopping=True,
        n_iter_no_change=12,
        tol=1e-5,
        random_state=seed % 2**32,
    )
    # One thread a fold keeps the sums, and so the trees, the same on every machine.
    with threadpool_limits(1, user_api="openmp"):
        trees.fit(
            matrix[training], rows.label[training], people[training],
            X_val=matrix[watching], y_val=rows.label[watching],
            sample_weight_val=people[watching],
        )  # fmt: skip
        posterior = np.zeros((int(scored.sum()), len(rows.labels)))
        posterior[:, seen] = trees.predict_proba(matrix[scored])
    return posterior


def _features(
    rows: Rows, encodings: Sequence[Encoding], fold: Codes, held_out: int, training: Flags
) -> tuple[Singles, list[bool]]:
    """Numbers by their keys, which keep their order; few levels as categories; many by target."""
    features: list[tuple[Singles, bool]] = []
    for column, encoding in zip(rows.columns, encodings, strict=True):
        key = encoding.key.astype(np.float32)
        if column.numbers is not None:
            features.append(
                (np.where(np.isnan(column.numbers), np.nan, _binned(encoding.key)), False)
            )
        elif encoding.keys <= _MOST_NATIVE_LEVELS:
            features.append((key, True))
        # Of two groups or labels, the second's score repeats the first's.
        scores = encoding.target_scores(held_out)[
            :, :, len(rows.groups) + (len(rows.labels) == 2) :
        ]
        features += [(_binned(score), False) for score in scores[fold, encoding.key].T]
    features = [(values, kind) for values, kind in features if not np.isnan(values[training]).all()]
    return np.array([values for values, _ in features]).T, [kind for _, kind in features]


def _binned(values: Codes | Singles) -> Singles:
    """Ranks, in few enough bins that the trees skip their own slow weighted quantiles."""
    _, rank, size = np.unique(values, return_inverse=True, return_counts=True)
    if len(size) > _BINS:
        rank = ((np.cumsum(size) - size) * _BINS // len(values))[rank]
    return rank.astype(np.float32)
