"""Improve an estimate with the scores of models that beat it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbound.analyses.compare.model import Model
from fairbound.arrays import Floats
from fairbound.estimators.estimate import Estimate, observe

_ROWS_A_CELL = 200
_MOST_BINS = 10


def with_scores(estimate: Estimate, models: Sequence[Model]) -> Estimate:
    """The estimate for a classifier that also sees these models' predictions."""
    return _split(estimate, models) if estimate.counted else _tilt(estimate, models)


def _split(estimate: Estimate, models: Sequence[Model]) -> Estimate:
    """Split each counted cell by every model's decision, and by its confidence if rows allow."""
    cell, labels = estimate.cell.astype(np.int64), len(estimate.rows.labels)
    for model in models:
        room = estimate.rows.effective_size / (_ROWS_A_CELL * labels * (cell.max() + 1))
        bins = int(np.clip(room, 1, _MOST_BINS))
        above_chance = (model.scores.max(axis=1) * labels - 1) / (labels - 1)
        confidence = (above_chance * bins).astype(np.int64).clip(0, bins - 1)
        key = (cell * labels + model.decision) * bins + confidence
        cell = np.unique(key, return_inverse=True)[1]
    masses = observe(estimate.rows, cell.astype(np.int32), int(cell.max()) + 1)
    return Estimate(masses, masses, cell.astype(np.int32), estimate.rows)


def _tilt(estimate: Estimate, models: Sequence[Model]) -> Estimate:
    """Refit each row's posterior by a logistic model of its own logarithm and the scores.

    Each (group, label) gets one coefficient for each opinion on that label. They are so few that
    fitting them to the rows they score adds no optimism to speak of.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    rows, fitted = estimate.rows, estimate.fitted[estimate.cell]
    share, row = rows.weight / rows.weight.sum(), np.arange(len(rows))
    own = np.log(np.maximum(fitted.sum(axis=1) / fitted.sum(axis=(1, 2))[:, None], 1e-9))
    logs = [own, *(model.log_scores() for model in models)]
    centred = [opinion - opinion.mean(axis=1, keepdims=True) for opinion in logs]
    opinions = np.array([np.ones_like(own), *centred])
    with np.errstate(divide="ignore"):
        offset = np.log(fitted)
    shape, ridge = (len(opinions), *fitted.shape[1:]), 1 / rows.effective_size

    def log_posterior(coefficients: Floats) -> Floats:
        tilted = offset + np.einsum("oay,oxy->xay", coefficients.reshape(shape), opinions)
        return np.asarray(log_softmax(tilted, axis=(1, 2)))

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        posterior = log_posterior(coefficients)
        error = np.exp(posterior)
        error[row, rows.group, rows.label] -= 1
        slope = np.einsum("xay,oxy->oay", error * share[:, None, None], opinions).ravel()
        misfit = -(share * posterior[row, rows.group, rows.label]).sum()
        return misfit + ridge * (coefficients**2).sum() / 2, slope + ridge * coefficients

    best = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", tol=1e-7).x
    tilted = np.empty_like(estimate.fitted)
    tilted[estimate.cell] = np.exp(log_posterior(best)) * share[:, None, None]
    return replace(estimate, fitted=tilted)
