"""A primal-dual interior-point method, for programs with many constraints.

The variables are chances h[prediction, cell]. Each constraint adds one more cell, whose chance of
prediction 0 is the rate's height in its window, so that all constraints are equations: a rate less
its height is the same in every group. Cells are eliminated one by one, which leaves a Newton system
in the prices alone. The barrier weighs each cell by its mass, so on the central path a cell's
chances depend only on its posterior, and the solution is a rule that applies to new cells.
"""

import numpy as np
from scipy import linalg, sparse

from fairbound.arrays import Floats
from fairbound.solvers.frontier.program import TOLERANCE, Point, Program
from fairbound.solvers.frontier.rule import Rule

_MOST_STEPS = 200


class InteriorPoint:
    """Solves one program at any alpha."""

    def __init__(self, program: Program, by_pair: Floats) -> None:
        self._program, self._by_pair = program, by_pair
        size, labels = len(program), program.labels
        mass = by_pair.sum(axis=0)
        self._cells = len(mass)
        self._posterior = by_pair / mass
        self._mass = np.concatenate([mass, np.full(size, 0.1 / size)])
        identity = sparse.eye_array(size, format="csr")
        self._contrast = (identity - identity[program.anchor])[np.flatnonzero(program.followers)]
        j, y, k = np.nonzero(program.weights)
        place = (k * program.groups + program.group[j]) * labels + y
        shape = (size, labels * len(by_pair))
        self._rates = self._contrast @ sparse.csr_array(
            (program.weights[j, y, k], (j, place)), shape
        )

    def solve(self, alpha: float, start: Floats) -> Point:
        program, labels, mass = self._program, self._program.labels, self._mass
        widths = program.widths(alpha)
        floor = TOLERANCE / (4 * labels)
        duals = np.zeros(self._contrast.shape[0])
        chance = np.full((labels, len(mass)), 1 / labels)
        reward = np.zeros_like(chance)
        reward[:, : self._cells] = self._posterior.reshape(-1, labels, self._cells).sum(axis=0)
        slack = reward.max(axis=0) + 0.5 - reward
        centred = 0
        for self.steps in range(_MOST_STEPS):
            ratio = chance / slack
            total = ratio.sum(axis=0)
            factor = self._factor(ratio, total, widths)

            def direction(aim):
                pushed = aim / slack
                shift = pushed.sum(axis=0) / total
                step = linalg.cho_solve(
                    factor,
                    self._residual(pushed - ratio * shift + chance, widths),
                    check_finite=False,
                )
                change = self._charge(step, widths)
                d_slack = change + (shift - (ratio * change).sum(axis=0) / total)
                return step, pushed - ratio * d_slack, d_slack

            product = chance * slack
            mean = product.sum(axis=0) @ mass / (labels * mass.sum())
            if mean > 2 * floor:
                _, d_chance, d_slack = direction(-product)
                primal, dual = _reach(chance, d_chance), _reach(slack, d_slack)
                hoped = ((chance + primal * d_chance) * (slack + dual * d_slack)).sum(axis=0) @ mass
                target = max(
                    mean * np.clip((hoped / (labels * mass.sum()) / mean) ** 2, 1e-3, 1), floor
                )
                aim = target - product - min(primal, dual) * d_chance * d_slack
            else:
                aim = floor - product
                centred += 1
                if np.abs(aim).max() < 1e-7 * floor or centred > 20:
                    break
            step, d_chance, d_slack = direction(aim)
            primal, dual = _reach(chance, d_chance / 0.99), _reach(slack, d_slack / 0.99)
            chance += primal * d_chance
            chance /= chance.sum(axis=0)
            slack += dual * d_slack
            duals += dual * step
        prices = self._contrast.T @ duals
        confusion = (self._by_pair @ chance[:, : self._cells].T).reshape(-1, labels, labels)
        value = float(np.einsum("ayy->", confusion))
        gap = max(program.upper_bound(self._by_pair, prices, alpha) - value, 0.0)
        rule = Rule(np.ones(1), program.scores(prices)[None], floor)
        return Point(alpha, value, gap, confusion, rule, prices)

    def _residual(self, chance, widths):
        confusion = chance[:, : self._cells] @ self._by_pair.T
        return self._rates @ confusion.ravel() - self._contrast @ (
            widths * chance[0, self._cells :]
        )

    def _charge(self, duals, widths):
        labels = self._program.labels
        charge = np.zeros((labels, len(self._mass)))
        charge[:, : self._cells] = (self._rates.T @ duals).reshape(labels, -1) @ self._posterior
        charge[0, self._cells :] = -widths * (self._contrast.T @ duals) / self._mass[self._cells :]
        return charge

    def _factor(self, ratio, total, widths):
        labels, pairs, cells = self._program.labels, len(self._by_pair), self._cells
        curvature = np.zeros((labels, pairs, labels, pairs))
        for k in range(labels):
            for other in range(k):
                scaled = (
                    self._posterior * np.sqrt(ratio[k] * ratio[other] / total * self._mass)[:cells]
                )
                block = scaled @ scaled.T
                curvature[k, :, k] += block
                curvature[other, :, other] += block
                curvature[k, :, other] = curvature[other, :, k] = -block
        normal = self._rates @ (self._rates @ curvature.reshape(labels * pairs, -1)).T
        give = (
            ratio[0, cells:]
            * ratio[1:, cells:].sum(axis=0)
            / total[cells:]
            * widths**2
            / self._mass[cells:]
        )
        normal += ((self._contrast * give) @ self._contrast.T).toarray()
        diagonal = normal.diagonal().copy()
        for ridge in 10.0 ** np.arange(-15, 1):
            np.fill_diagonal(normal, diagonal * (1 + ridge) + ridge)
            try:
                return linalg.cho_factor(normal, check_finite=False)
            except linalg.LinAlgError:
                continue


def _reach(value: Floats, change: Floats) -> float:
    return float(1 / max(-(change / value).min(), 1.0))
