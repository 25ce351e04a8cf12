"""The ablation study's network, as a scikit-learn classifier that trains on weighted cells."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from fairbound.arrays import Floats
from fairbound.studies.impact.network_training import BLOCK, minimise


class Network(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One hidden layer of rectified units, with the loss of scikit-learn's `MLPClassifier`.

    Equal rows are merged before training, so the cost follows the number of distinct rows.
    `alpha` is the ridge penalty. Training stops after `max_iter` steps of L-BFGS, or when ten
    steps gain less than `tol` in log loss. Inputs should be on a scale of about 1.

    >>> x = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    >>> Network(hidden=8, random_state=0).fit(x, [0, 1, 1, 0]).predict(x).tolist()
    [0, 1, 1, 0]
    """

    def __init__(
        self,
        hidden: int = 3,
        *,
        alpha: float = 1e-4,
        max_iter: int = 200,
        tol: float = 1e-5,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Minimise the weighted log loss of the labels `y` given the rows `X`."""
        self.classes_, label = np.unique(y, return_inverse=True)
        weight = np.ones(len(label)) if sample_weight is None else np.asarray(sample_weight, float)
        cells, masses = _merged(np.asarray(X, float), label, weight / weight.sum())
        inputs, outputs = cells.shape[1], len(self.classes_) - 1
        rng = np.random.default_rng(self.random_state)
        first = _glorot(rng, self.hidden, inputs)
        second = _glorot(rng, outputs, self.hidden)
        weights = np.concatenate([first.ravel(), second.ravel()])
        minimise(
            weights,
            _in_blocks(np.column_stack([cells, np.ones(len(cells))])),
            _in_blocks(masses),
            int(self.hidden),
            float(self.alpha / weight.sum()),
            int(self.max_iter),
            float(self.tol),
        )
        self.first_ = weights[: first.size].reshape(first.shape)
        self.second_ = weights[first.size :].reshape(second.shape)
        return self

    def predict(self, X: Any) -> Any:
        """The likeliest label of each row."""
        return self.classes_[self._logits(X).argmax(axis=0)]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each label, as [row, label]."""
        logits = self._logits(X)
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits)).T)

    def _logits(self, X: Any) -> Floats:
        """[label, row]; the first label's logit is fixed at 0."""
        active = np.maximum(self.first_[:, :-1] @ np.asarray(X, float).T + self.first_[:, -1:], 0)
        logits = np.zeros((len(self.classes_), active.shape[1]))
        logits[1:] = self.second_[:, :-1] @ active + self.second_[:, -1:]
        return logits


def _merged(rows: Floats, label: Any, weight: Floats) -> tuple[Floats, Floats]:
    """The distinct rows as [cell, input], and their masses as [cell, label]."""
    order = np.lexsort(rows.T)
    rows, labels = rows[order], label.max() + 1
    opens = np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)])
    place = (np.cumsum(opens) - 1) * labels + label[order]
    masses = np.bincount(place, weight[order], minlength=opens.sum() * labels)
    return rows[opens], np.asarray(masses, float).reshape(-1, labels)


def _glorot(rng: np.random.Generator, outputs: int, inputs: int) -> Floats:
    """Starting weights [output, input], with the bias as the last input."""
    bound = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-bound, bound, (outputs, inputs + 1))


def _in_blocks(values: Floats) -> Floats:
    """[cell, column] as [block, column, cell], padded with zeros."""
    blocks = -(-len(values) // BLOCK)
    padded = np.zeros((blocks * BLOCK, values.shape[1]))
    padded[: len(values)] = values
    return np.ascontiguousarray(padded.reshape(blocks, BLOCK, -1).transpose(0, 2, 1))
