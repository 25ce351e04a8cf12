"""Recalibrate a model's log probabilities on rows that it never saw."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from fairbound.arrays import Floats, Indices

_KNOTS = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
# Prior precisions. A rule exploits any noise in a correction, so a slope needs about a hundred
# rows to support it, and a bend several hundred.
_LINE_PENALTY = 20.0
_BEND_PENALTY = 100.0
# So many rows settle these few coefficients, and more would only cost time.
_MOST_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Calibration:
    """Adds to each class's logit a piecewise-linear function of each input."""

    centre: Floats
    knots: tuple[Floats, ...]
    coefficients: Floats

    def log_chances(self, logits: Floats, inputs: Floats) -> Floats:
        """Log probabilities [class, row] from `logits[class, row]` and `inputs[input, row]`."""
        return _normalised(logits + self.coefficients @ _basis(inputs, self.centre, self.knots))


def calibrate(logits: Floats, inputs: Floats, target: Indices, weight: Floats) -> Calibration:
    """Fit by penalised likelihood, so that few rows leave the logits nearly as they are."""
    kept = slice(None, None, -(-len(target) // _MOST_ROWS))
    logits, inputs, target, weight = logits[:, kept], inputs[:, kept], target[kept], weight[kept]
    centre = inputs.mean(axis=1)
    knots = tuple(np.unique(row) for row in np.quantile(inputs, _KNOTS, axis=1).T)
    basis = _basis(inputs, centre, knots)
    penalty = np.where(np.arange(len(basis)) <= len(inputs), _LINE_PENALTY, _BEND_PENALTY)
    # Whitening by the likely curvature takes L-BFGS from hundreds of steps to about twenty.
    root = cholesky((basis * weight) @ basis.T / 4 + np.diag(penalty), lower=True)
    whiten = solve_triangular(root, np.eye(len(root)), lower=True)
    hit = (np.arange(len(logits))[:, None] == target) * weight

    def loss(flat: Floats) -> tuple[float, Floats]:
        coefficients = flat.reshape(len(logits), -1) @ whiten
        log_chances = _normalised(logits + coefficients @ basis)
        slope = (np.exp(log_chances) * weight - hit) @ basis.T + penalty * coefficients
        value = (penalty * coefficients**2).sum() / 2 - np.vdot(hit, log_chances)
        return float(value), (slope @ whiten.T).ravel()

    start = np.zeros(len(logits) * len(basis))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"gtol": 0.02, "ftol": 0})
    return Calibration(centre, knots, found.x.reshape(len(logits), -1) @ whiten)


def _basis(inputs: Floats, centre: Floats, knots: tuple[Floats, ...]) -> Floats:
    """A constant, the inputs, and a tent at each knot of each, as [function, row]."""
    tents = [
        np.interp(values, places, peak)
        for values, places in zip(inputs, knots, strict=True)
        for peak in np.eye(len(places))
    ]
    return np.vstack([np.ones(inputs.shape[1]), inputs - centre[:, None], *tents])


def _normalised(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=0)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))
