"""Rules near the frontier that carry over to new rows.

The exact optimum often flattens the score of a whole kind of row, and then decides among them by
the last digits of the posterior, which no fitted model gets right. Charging a little for certainty
turns each threshold into a short ramp, so that a small error in a posterior moves its decision only
a little. It also makes the dual smooth, and a few Newton steps solve it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

from fairbound.arrays import Floats
from fairbound.solvers.frontier.rule import Rule
from fairbound.solvers.frontier.solver import FrontierSolver

#: Predictions whose scores are this close share a row. It costs at most a quarter of this in
#: accuracy, and that only if nearly every row is so close.
RAMP = 0.03
# How far a rate may end from where the prices want it.
_RATE_TOLERANCE = 5e-5
_MOST_STEPS = 200
# Beyond this, the steps' bounded least squares take longer than the exact solver.
_MOST_CONSTRAINTS = 100


@dataclass(frozen=True, eq=False)
class RampRule:
    """Predict what `scores[group, label, prediction]` ranks highest, and share near ties."""

    scores: Floats

    def apply(self, masses: Floats) -> Floats:
        """The chance of each prediction, [cell, prediction], for any [cell, group, label]."""
        by_pair = masses.reshape(len(masses), -1).T
        total = np.ones(len(by_pair)) @ by_pair
        score = self.scores.reshape(len(by_pair), -1).T @ by_pair
        return _ramp_choice(score / np.where(total > 0, total, 1.0)).T


@dataclass(frozen=True, eq=False)
class _Iterate:
    """The best `chance[prediction, cell]` at some prices, with its rates and its Lagrangian."""

    prices: Floats
    chance: Floats
    rates: Floats
    value: float


class RampSolver:
    """Maximises accuracy less `RAMP / 2` times the mean squared chance, within `exact`'s limits.

    Each [rate, group] keeps `margins` away from the edges of its window, or else to the centre.

    >>> masses = np.array([[[4, 0], [1, 1]], [[1, 3], [0, 0]]])
    >>> exact = FrontierSolver(masses, fairness="demographic_parity")
    >>> (rule,) = RampSolver(exact, np.zeros((1, 2))).curve([0.25])
    >>> float(np.diff(rule.apply(masses)[:, 1])[0].round(2))
    0.5
    """

    def __init__(self, exact: FrontierSolver, margins: Floats) -> None:
        self._exact, self._program = exact, exact.program
        self._margins = margins[self._program.rate, self._program.group]
        self._mass = exact.by_pair.sum(axis=0)
        self._posterior = exact.by_pair / self._mass

    def curve(self, alphas: Sequence[float]) -> list[Rule | RampRule]:
        """The rule at each alpha, in the order asked. Where no limit binds, it has no ramp."""
        program, free = self._program, self._exact.unconstrained
        rules: dict[float, Rule | RampRule] = {}
        last = self._iterate(free.prices)
        for alpha in sorted({*alphas}, reverse=True):
            widths = program.widths(alpha)
            reach = np.where(widths < 1, np.maximum(widths / 2 - self._margins, 0), 0.5)
            if self._fits(program.values(free.confusion), reach):
                rules[alpha] = free.rule
            elif len(program) <= _MOST_CONSTRAINTS and (found := self._descend(last, reach)):
                last, rules[alpha] = found, RampRule(program.scores(found.prices))
            else:
                rules[alpha] = self._exact.at(alpha).rule
        return [rules[alpha] for alpha in alphas]

    def _fits(self, rates: Floats, reach: Floats) -> bool:
        """Whether each window has a centre within `reach` of all its rates."""
        together = self._program.anchor[:, None] == self._program.anchor
        return bool(((rates - reach)[:, None] <= rates + reach + 1e-12)[together].all())

    def _descend(self, here: _Iterate, reach: Floats) -> _Iterate | None:
        """Minimise the dual by damped Newton steps, or return None if they do not settle."""

        def dual(iterate: _Iterate) -> float:
            return iterate.value + float(reach @ np.abs(iterate.prices))

        damping, curvature = 1e-2, self._curvature(here.chance)
        for _ in range(_MOST_STEPS):
            damped = curvature + np.diag(damping / self._program.base)
            prices = self._model_prices(here, damped, reach)
            if np.abs(damped @ (prices - here.prices)).max() < _RATE_TOLERANCE:
                return here
            trial = self._iterate(prices)
            if dual(trial) < dual(here):
                here, curvature = trial, self._curvature(trial.chance)
                damping = max(damping / 5, 1e-7)
            elif (damping := damping * 10) > 1e6:
                break
        return None

    def _model_prices(self, here: _Iterate, curvature: Floats, reach: Floats) -> Floats:
        """The best prices if the rates answered them linearly, by `curvature`.

        The rates at no price are projected on the windows, and the prices make up the difference.
        """
        whiten = solve_triangular(cholesky(curvature, lower=True), np.eye(len(reach)), lower=True)
        windows, loose = self._program.windows(), reach > 0
        moves = whiten @ np.hstack([np.eye(len(reach))[:, loose], windows.T])
        limit = np.concatenate([reach[loose], np.full(len(windows), np.inf)])
        unpriced = whiten @ (here.rates + curvature @ here.prices)
        nearest = lsq_linear(moves, unpriced, (-limit, limit), method="bvls").x
        return np.asarray(whiten.T @ (unpriced - moves @ nearest))

    def _iterate(self, prices: Floats) -> _Iterate:
        program = self._program
        scores = program.scores(prices)
        chance = _ramp_choice(scores.reshape(-1, program.labels).T @ self._posterior)
        confusion = (self._exact.by_pair @ chance.T).reshape(scores.shape)
        certainty = np.einsum("kx,kx->x", chance, chance) @ self._mass
        value = float(np.vdot(scores, confusion) - RAMP / 2 * certainty)
        return _Iterate(prices, chance, program.values(confusion), value)

    def _curvature(self, chance: Floats) -> Floats:
        """How fast each rate falls with each price. Only the cells on a ramp move."""
        cells = np.flatnonzero(chance.max(axis=0) < 1 - 1e-12)
        shared = chance[:, cells] > 0
        posterior = self._posterior[:, cells] * np.sqrt(self._mass[cells] / RAMP)
        size = len(self._program)
        curvature, together = np.zeros((size, size)), np.zeros((size, len(cells)))
        for weights, live in zip(self._program.matrix().transpose(2, 0, 1), shared, strict=True):
            charge = weights @ (posterior * live)
            curvature += charge @ charge.T
            together += charge
        together /= np.sqrt(shared.sum(axis=0))
        return curvature - together @ together.T


def _ramp_choice(score: Floats) -> Floats:
    """The chances [prediction, cell] nearest to `score / RAMP`.

    They are what stands above a level. Each pass drops the predictions found to be below it.
    """
    if len(score) == 2:
        second = np.clip(0.5 + (score[1] - score[0]) / (2 * RAMP), 0, 1)
        return np.stack([1 - second, second])
    height = (score - score.max(axis=0)) / RAMP
    level = np.full(height.shape[1], -1.0)
    for _ in range(len(height) - 1):
        above = height > level
        level = ((height * above).sum(axis=0) - 1) / above.sum(axis=0)
    return np.asarray(np.maximum(height - level, 0))
