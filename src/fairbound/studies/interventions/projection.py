"""FairProjection (Alghamdi et al. 2022) under the Kullback-Leibler divergence."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from fairbound.arrays import Codes, Flags, Floats
from fairbound.errors import ConvergenceError

# A tilt cannot move a probability of exactly zero, which forests often give.
_LEAST_SCORE = 1e-4
# Keeps the multipliers finite where a ratio of exactly 1 leaves no interior point.
_RIDGE = 1e-6
_TOLERANCE = 1e-3
_STARTS = 5


@dataclass(frozen=True, eq=False)
class Projection:
    """Tilts a row's scores p to h ∝ p·exp(−slope[group]·p − shift[group]), each [group, label]."""

    slope: Floats
    shift: Floats

    def tilted(self, scores: Floats, group: Codes) -> Floats:
        """The projected probabilities [row, label]."""
        return np.asarray(softmax(self.logits(_floored(scores), group), axis=1))

    def logits(self, scores: Floats, group: Codes) -> Floats:
        return np.asarray(np.log(scores) - self.slope[group] * scores - self.shift[group])


def fit_projection(
    scores: Floats, group: Codes, judged: Flags, *, fairness: str, ratio: float, favorable: int
) -> Projection:
    """The probabilities nearest to `scores[row, label]` that hold each group's rate to a ratio.

    Each rate of each `judged` group stays within 1 ± `ratio` times the overall rate, with the
    scores standing in for the labels. The rates are those of each prediction under demographic
    parity, the recall of each label under equalized odds, that of the favourable label under equal
    opportunity, and accuracy under accuracy equality. The dual is solved: λ ≥ 0 minimises the mean
    of log Σ p·exp(−Gλ).
    """
    scores = _floored(scores)
    rows, labels = scores.shape
    member = np.eye(len(judged))[group].T / rows
    by_score = fairness != "demographic_parity"
    stake = scores if by_score else np.ones_like(scores)
    counted = _labels_of_rates(fairness, labels, favorable)
    mass = member @ stake @ counted.T
    held = (mass > 0) & judged[:, None]
    inverse = np.divide(1.0, mass, out=np.zeros_like(mass), where=held)
    sign = np.array([1.0, -1.0])[:, None, None]
    overall = (sign + ratio) * held / mass.sum(axis=0)

    def projection(multipliers: Floats) -> Projection:
        """Gλ for multipliers [sign, group, rate]."""
        own = (sign * multipliers).sum(axis=0) * inverse
        tilt = (own - (overall * multipliers).sum(axis=(0, 1))) @ counted
        return Projection(tilt * by_score, tilt * (not by_score))

    def dual(flat: Floats) -> tuple[float, Floats]:
        logits = projection(flat.reshape(overall.shape)).logits(scores, group)
        norm = logsumexp(logits, axis=1, keepdims=True)
        hits = member @ (stake * np.exp(logits - norm)) @ counted.T
        excess = sign * hits * inverse - overall * hits.sum(axis=0)
        return float(norm.mean() + _RIDGE * flat @ flat / 2), _RIDGE * flat - excess.ravel()

    multipliers = np.zeros(overall.size)
    # L-BFGS-B can stall on stale curvature, which a fresh start from the same point forgets.
    for _ in range(_STARTS):
        found = minimize(
            dual,
            multipliers,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, None)] * overall.size,
            options={"maxiter": 2000, "ftol": 1e-14, "gtol": 1e-7},
        )
        multipliers = found.x
        if -found.jac.min() <= _TOLERANCE:
            return projection(multipliers.reshape(overall.shape))
    raise ConvergenceError(f"FairProjection stopped {-found.jac.min():.2g} short of its ratio.")


def _labels_of_rates(fairness: str, labels: int, favorable: int) -> Floats:
    """Which predictions count towards each rate, as [rate, label]."""
    if fairness == "accuracy_equality":
        return np.ones((1, labels))
    return np.eye(labels)[[favorable] if fairness == "equal_opportunity" else slice(None)]


def _floored(scores: Floats) -> Floats:
    raised = np.maximum(scores, _LEAST_SCORE)
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
