"""A second opinion on the label from boosted trees, stacked with the networks'."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fairbound.arrays import Codes, Flags, Floats, Singles
from fairbound.data.rows import Rows
from fairbound.estimators.encoding import Encoding
from fairbound.estimators.estimate import Estimate
from fairbound.estimators.folds import FOLDS
from fairbound.progress import progress_bar
from fairbound.threads import in_threads

_MOST_NATIVE_LEVELS = 64
_BINS = 255
_FEWEST_ROWS = 100
_SMALLEST_POSTERIOR = 1e-6


def with_boosted_labels(
    network: Estimate, encodings: Sequence[Encoding], fold: Codes, people: Floats, seed: int
) -> Estimate:
    """Keep the networks' P(group | columns, label), and restate P(label | columns).

    Trees find the sharp edges of real tables, and networks the smooth trends. Their log
    probabilities are mixed by held-out log loss, which also calibrates the result.
    """
    rows = network.rows
    by_label = network.fitted.sum(axis=1)
    share = by_label.sum(axis=1, keepdims=True)
    prior = network.observed.sum(axis=(0, 1))
    boosted = np.tile(prior, (len(rows), 1))
    with progress_bar("Boosting") as advance:
        jobs = in_threads(lambda k: _boost(rows, encodings, fold, people, k, seed), range(FOLDS))
        for held_out, posterior in enumerate(jobs):
            if posterior is not None:
                boosted[fold == held_out] = posterior
            advance((held_out + 1) / FOLDS)
    opinions = np.log(np.maximum([by_label / share, boosted], _SMALLEST_POSTERIOR) / prior)
    stacked = _stack(opinions, np.log(prior), rows.label, share[:, 0])
    return replace(network, fitted=network.fitted * (stacked * share / by_label)[:, None, :])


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


def _stack(opinions: Floats, log_prior: Floats, label: Codes, share: Floats) -> Floats:
    """The posterior [row, label] from the best mix of `opinions[model, row, label]`.

    Weights stay non-negative: on pure noise, held-out scores point slightly the wrong way, and
    turning them round would fake a signal.
    """
    row = np.arange(len(label))

    def log_posterior(mix: Floats) -> Floats:
        return np.asarray(
            log_softmax(log_prior + (mix[:, None, None] * opinions).sum(axis=0), axis=1)
        )

    def loss(mix: Floats) -> tuple[float, Floats]:
        logs = log_posterior(mix)
        error = np.exp(logs)
        error[row, label] -= 1
        return -(share * logs[row, label]).sum(), (opinions * (error * share[:, None])).sum(
            axis=(1, 2)
        )

    start = np.full(len(opinions), 1 / len(opinions))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, 1.5)] * len(opinions))
    return np.maximum(np.exp(log_posterior(best.x)), 1e-12)
