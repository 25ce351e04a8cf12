"""What a model's predictions achieve on the rows."""

from collections.abc import Sequence

import numpy as np

from fairbound.analyses.frontier.rates import (
    gap_influence,
    measured_violation,
    share_size,
    wilson,
)
from fairbound.analyses.quantities import weighted_mean
from fairbound.analyses.result import Interval
from fairbound.arrays import Codes, Flags, Floats
from fairbound.data.rows import Rows
from fairbound.solvers.frontier import row_confusion

# Scores are often rounded, so a probability of 0 is read as this one.
_LEAST_CHANCE = 1e-3
# Fewer distinct scores than this may all match their rows by luck.
_FEWEST_LEAVES = 5


def are_decisions(scores: Floats) -> bool:
    """Whether `scores[row, label]` are all zeros and ones."""
    return bool(((scores == 0) | (scores == 1)).all())


def decide(scores: Floats, favorable: int, threshold: float) -> Codes:
    """Each row's predicted label: by `threshold` for two labels, else the likeliest."""
    if scores.shape[1] > 2 or are_decisions(scores):
        return np.asarray(scores.argmax(axis=1), np.int32)
    return np.where(scores[:, favorable] >= threshold, favorable, 1 - favorable).astype(np.int32)


class Model:
    """One model's decisions, with their accuracy and their violation of `fairness`."""

    def __init__(
        self, rows: Rows, name: str, threshold: float, fairness: Sequence[str], judged: Flags | None
    ) -> None:
        self.rows, self.name, self.scores = rows, name, rows.predictions[name]
        self.decision = decide(self.scores, rows.favorable, threshold)
        self.is_right = (self.decision == rows.label).astype(np.float64)
        share = weighted_mean(self.is_right, rows.weight)
        ends = wilson(np.array(share), np.array(share_size(rows, self.is_right)))
        self.accuracy = Interval.around(share, *map(float, ends))

        chosen = np.eye(len(rows.labels))[self.decision]
        confusion = row_confusion(rows.group, rows.label, rows.weight, chosen, len(rows.groups))
        self.violation = measured_violation(rows, confusion, fairness, judged)
        self._influence = gap_influence(confusion, fairness, rows.favorable, judged)

    def log_scores(self) -> Floats:
        """The logarithm of each [row, label]'s probability, kept finite."""
        return np.log(np.maximum(self.scores, _LEAST_CHANCE))

    def violation_terms(self) -> Floats:
        """Each row's influence on the widest gap."""
        return self._influence[self.rows.group, self.rows.label, self.decision]

    def knows_more_than_it_claims(self) -> bool:
        """Whether sharper probabilities would clearly fit better.

        On new rows a model is calibrated or too sure. On its own training rows it is right more
        often than it says. This is the score test for a calibration slope above 1.
        """
        if are_decisions(self.scores):
            return False
        logs = self.log_scores()
        terms = logs[np.arange(len(logs)), self.rows.label] - (self.scores * logs).sum(axis=1)
        error = np.sqrt(self.rows.variance_of_mean(terms))
        return bool(weighted_mean(terms, self.rows.weight) > 3 * error)

    def recites_its_rows(self) -> bool:
        """Whether the scores are those of a deep tree or a table of means, on its training rows.

        Each score is then its own rows' share of the label, closer than chance would ever bring
        it, and leaves small enough to be pure are never wrong.
        """
        from scipy.special import chdtr

        rows = self.rows
        claimed, leaf = np.unique(self.scores[:, rows.favorable], return_inverse=True)
        people = np.bincount(leaf, rows.people)
        miss = np.bincount(leaf, rows.people * (rows.label == rows.favorable)) - people * claimed
        variance = people * claimed * (1 - claimed)
        pure, mixed = variance == 0, variance >= 0.5
        if not pure.any() or np.abs(miss[pure]).max() > 1e-6 or mixed.sum() < _FEWEST_LEAVES:
            return False
        return bool(chdtr(mixed.sum(), (miss[mixed] ** 2 / variance[mixed]).sum()) < 1e-3)
