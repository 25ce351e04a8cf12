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
